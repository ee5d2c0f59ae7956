// Values are computed in *stages*. One that reads another row of a value comes a stage later,
// unless it is a recurrence that reads the row before.

#include "gyre/air/recipe.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "gyre/air/parse/value.hpp"
#include "gyre/base/text.hpp"

namespace gyre::air {
namespace {

enum class Reach : uint8_t { kOwnRow, kRowBefore, kAnyRow };

struct Read {
  uint32_t value = 0;
  Reach reach = Reach::kOwnRow;
};

void add_reads(const Formula& formula, bool is_then, std::vector<Read>& reads) {
  for (const Instruction& instruction : formula) {
    if (instruction.operation != Operation::kValue) continue;
    const Reach far = is_then && instruction.offset == -1 ? Reach::kRowBefore : Reach::kAnyRow;
    reads.push_back({instruction.index, instruction.offset == 0 ? Reach::kOwnRow : far});
  }
}

class Scheduler {
 public:
  Scheduler(TableRecipe& recipe, const Place& place)
      : recipe_(recipe),
        place_(place),
        reads_(recipe.values.size()),
        states_(reads_.size(), State::kUnseen),
        stages_(reads_.size()),
        phases_(reads_.size(), kAfter) {
    for (size_t i = 0; i < reads_.size(); ++i) {
      add_reads(recipe.values[i].formula, false, reads_[i]);
      add_reads(recipe.values[i].then, true, reads_[i]);
    }
  }

  void run() {
    std::vector<Read> of_publics;
    for (const ComputedPublic& own : recipe_.publics) add_reads(own.formula, false, of_publics);
    for (uint32_t column = 0; column < recipe_.n_computed; ++column) wanted_.push_back(column);
    for (const Read& read : of_publics) wanted_.push_back(read.value);
    for (size_t n_done = 0; n_done < wanted_.size();) put_in_order(wanted_[n_done++]);
    find_stages();
    find_phases();
    make_passes();
  }

 private:
  enum class State : uint8_t { kUnseen, kOnPath, kOrdered };
  enum Phase : uint8_t { kBefore, kSerial, kAfter };  // The passes of one stage.

  [[noreturn]] void fail_at(uint32_t value, std::string_view fault) const {
    Place place = place_;
    place.line = recipe_.values[value].line;
    place.fail(fmt::format("{} {}", quote(recipe_.values[value].name), fault));
  }

  void put_in_order(uint32_t start) {
    std::vector<std::pair<uint32_t, size_t>>
        path;  // Values, and how many reads have been followed.
    const auto enter = [&](uint32_t value) {
      if (states_[value] == State::kOnPath) {
        fail_at(value, "depends on itself; only `prev` in a recurrence's 'then' may do that");
      }
      if (states_[value] == State::kOrdered) return;
      states_[value] = State::kOnPath;
      path.emplace_back(value, 0);
    };
    for (enter(start); !path.empty();) {
      auto& [value, n_followed] = path.back();
      if (n_followed == reads_[value].size()) {
        states_[value] = State::kOrdered;
        order_.push_back(value);
        path.pop_back();
      } else if (const Read read = reads_[value][n_followed++]; read.reach == Reach::kRowBefore) {
        wanted_.push_back(read.value);
      } else {
        enter(read.value);
      }
    }
  }

  void find_stages() {
    std::vector<std::vector<Read>> readers(reads_.size());
    for (const uint32_t value : order_) {
      for (const Read& read : reads_[value]) readers[read.value].push_back({value, read.reach});
    }
    for (std::vector<uint32_t> changed(order_.rbegin(), order_.rend()); !changed.empty();) {
      const uint32_t value = changed.back();
      changed.pop_back();
      for (const auto [reader, reach] : readers[value]) {
        const uint32_t least = stages_[value] + (reach == Reach::kAnyRow ? 1 : 0);
        if (stages_[reader] >= least) continue;
        if (least == kMaxStages) {
          fail_at(reader, fmt::format("depends on other rows in a circle, or through more steps "
                                      "than the limit of {}; a recurrence takes only `prev` in its "
                                      "'then'",
                                      kMaxStages));
        }
        stages_[reader] = least;
        changed.push_back(reader);
      }
    }
  }

  // Only what both feeds a recurrence and follows from one must take its rows in order.
  void find_phases() {
    std::vector<uint32_t> found;
    const auto feeds = [&](uint32_t value) {
      if (std::exchange(phases_[value], kBefore) == kAfter) found.push_back(value);
    };
    for (const uint32_t value : order_) {
      if (!recipe_.values[value].then.empty()) feeds(value);
    }
    while (!found.empty()) {
      const uint32_t value = found.back();
      found.pop_back();
      for (const Read& read : reads_[value]) {
        if (stages_[read.value] == stages_[value]) feeds(read.value);
      }
    }
    for (const uint32_t value : order_) {
      const bool follows = std::ranges::any_of(reads_[value], [&](const Read& read) {
        return stages_[read.value] == stages_[value] && phases_[read.value] == kSerial;
      });
      if (phases_[value] == kBefore && (follows || !recipe_.values[value].then.empty())) {
        phases_[value] = kSerial;
      }
    }
  }

  void make_passes() {
    std::map<uint32_t, Pass> passes;
    for (const uint32_t value : order_) {
      Pass& pass = passes[3 * stages_[value] + phases_[value]];
      pass.is_serial = phases_[value] == kSerial;
      pass.values.push_back(value);
    }
    for (auto& [number, pass] : passes) recipe_.passes.push_back(std::move(pass));
  }

  TableRecipe& recipe_;
  Place place_;
  std::vector<std::vector<Read>> reads_;
  std::vector<State> states_;
  std::vector<uint32_t> stages_;
  std::vector<Phase> phases_;
  std::vector<uint32_t> wanted_;
  std::vector<uint32_t> order_;  // Of the values that something needs.
};

}  // namespace

Instruction instruction_of(const Node& node) {
  switch (node.op) {
    case Op::kColumn: return {Operation::kColumn, 0, node.index, node.offset};
    case Op::kFixed: return {Operation::kFixed, 0, node.index, node.offset};
    case Op::kPublic: return {Operation::kPublic, 0, node.index};
    case Op::kFirst: return {Operation::kFirst};
    case Op::kLast: return {Operation::kLast};
    case Op::kAdd: return {Operation::kAdd, 2};
    case Op::kSub: return {Operation::kSubtract, 2};
    case Op::kMul: return {Operation::kMultiply, 2};
    case Op::kNeg: return {Operation::kNegate, 1};
    case Op::kPow: return {Operation::kPower, 1, 0, 0, node.value};
    default: return {.value = node.value};
  }
}

void schedule(TableRecipe& recipe, const std::string& origin, const std::string& table) {
  Scheduler(recipe, {.origin = origin, .table = table}).run();
}

}  // namespace gyre::air
