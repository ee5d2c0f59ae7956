// Chooses the probe's experiments, and words what they find.

#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "gyre/air/check/check.hpp"
#include "gyre/air/check/repair.hpp"
#include "gyre/air/check/rerun.hpp"
#include "gyre/air/heights.hpp"
#include "gyre/air/parse/value.hpp"
#include "gyre/base/text.hpp"

namespace gyre::air {
namespace {

constexpr uint32_t kMostRows = 64;
// Each round allows more followers than the one before, and has an equal part of the work.
constexpr uint32_t kStepsOfRounds[] = {0, 6, 200};
constexpr uint64_t kWorkOfARound = uint64_t{1} << 22;
constexpr uint64_t kWorkOfReruns = uint64_t{1} << 26;

// Those at both ends, where most mistakes are, two on which a block of rows is likely to start, and
// then the others or a sample of them.
std::vector<uint32_t> rows_to_probe(uint32_t n_rows) {
  std::vector<uint32_t> rows;
  const auto add = [&](uint64_t wanted) {
    const auto row = static_cast<uint32_t>(wanted % n_rows);
    if (std::ranges::count(rows, row) == 0) rows.push_back(row);
  };
  for (const uint32_t row : {0U, n_rows - 1, 1U, n_rows - 2, n_rows / 2, n_rows / 4}) add(row);
  // NOLINTNEXTLINE(bugprone-random-generator-seed): the same files must give the same report.
  for (std::mt19937 random; rows.size() < std::min(n_rows, kMostRows);) add(random());
  return rows;
}

enum class Fault : uint8_t { kUnboundedCount, kChosenOffer, kLooseCell };

// A column, and what may be wrong with it.
struct Question {
  Fault fault = Fault::kLooseCell;
  uint32_t table = 0;
  uint32_t column = 0;
  Variations::Link lookup;  // The rule that reads it, unless the fault is a loose cell.
};

class Probe {
 public:
  explicit Probe(const Witness& witness) : variations_(witness), repairer_(variations_) {}

  std::vector<std::string> run() {
    const size_t n_tables = variations_.witness().tables.size();
    for (uint32_t table = 0; table < n_tables; ++table) {
      if (variations_.knows(table)) continue;
      return {fmt::format("the AIR is not probed: too many rules of table {} share long lets",
                          quote(variations_.table(table).name))};
    }
    for (uint32_t table = 0; table < n_tables; ++table) {
      rows_.push_back(rows_to_probe(variations_.n_rows(table)));
      add_questions(table);
    }
    std::ranges::stable_sort(questions_, {}, &Question::fault);
    most_work_ = kWorkOfARound;
    ask_of_public_values();
    for (const uint32_t most_steps : kStepsOfRounds) {
      most_work_ = variations_.work() + kWorkOfARound;
      for (uint32_t turn = 0; turn < kMostRows; ++turn) {
        for (const Question& question : questions_) ask(question, turn, most_steps);
      }
    }
    // These cost far more, and would mostly find the same faults again.
    if (findings_.empty()) ask_for_other_runs();
    if (findings_.size() > kMostFindings)
      findings_.back() = "the probe has found more, and stopped";
    return findings_;
  }

 private:
  bool is_done() const {
    return findings_.size() > kMostFindings || variations_.work() >= most_work_;
  }

  void add_questions(uint32_t table) {
    const uint32_t n_columns = variations_.n_columns(table);
    std::vector<bool> is_skipped(n_columns);  // Those that nothing reads have their warning.
    std::set<uint32_t> open_offers;           // Rules whose counts are the prover's to choose.
    for (uint32_t column = 0; column < n_columns; ++column) {
      is_skipped[column] = variations_.is_multiplicity(table, column);
      if (!is_skipped[column]) continue;
      for (const auto reader : variations_.readers(table, column)) open_offers.insert(reader.index);
    }
    for (uint32_t column = 0; column < n_columns; ++column) {
      if (is_skipped[column]) continue;
      for (const Variations::Link reader : variations_.readers(table, column)) {
        const Lookup* lookup = variations_.lookup_at({0, table, reader.index});
        if (lookup == nullptr) continue;
        if (lookup->weight != 0 && variations_.counts_by({0, table, reader.index}, column)) {
          questions_.push_back({Fault::kUnboundedCount, table, column, reader});
        } else if (open_offers.contains(reader.index)) {
          questions_.push_back({Fault::kChosenOffer, table, column, reader});
        }
      }
      questions_.push_back({Fault::kLooseCell, table, column});
    }
  }

  void ask_of_public_values() {
    const Witness& witness = variations_.witness();
    for (uint32_t index = 0; index < witness.public_values.size() && !is_done(); ++index) {
      const std::span<const Site> sites = variations_.first_sites_of_public(index);
      const uint32_t value = witness.public_values[index];
      const uint32_t other = (value + 1) % variations_.modulus();
      if (sites.empty() || !repairer_.repair({{Cell::kPublics, 0, index}, other}, most_work_)) {
        continue;
      }
      findings_.push_back(
          fmt::format("table {}: nothing binds the public value {}: {} passes as well as {}",
                      quote(variations_.table(sites.front().table).name),
                      quote(witness.air->publics[index]), shown(other), shown(value)));
    }
  }

  std::vector<uint32_t> values_to_try(uint32_t value, const Lookup* counted) const {
    const uint32_t modulus = variations_.modulus();
    if (counted != nullptr) {
      return {static_cast<uint32_t>((value + 2 * uint64_t{counted->weight} + 1) % modulus)};
    }
    if (value <= 1) return {1 - value, value + 2};
    return {(value + 1) % modulus, value - 1, 0};
  }

  void ask(const Question& question, uint32_t turn, uint32_t most_steps) {
    const auto [fault, table, column, reader] = question;
    if (turn >= rows_[table].size() || is_done() || found_.contains({table, column})) return;
    const Cell cell{table, rows_[table][turn], column};
    const Site site{(cell.row - reader.offset) & (variations_.n_rows(table) - 1), table,
                    reader.index};
    const Lookup* lookup = fault == Fault::kLooseCell ? nullptr : variations_.lookup_at(site);
    const Lookup* counted = fault == Fault::kUnboundedCount ? lookup : nullptr;
    if (counted == nullptr && variations_.is_free(cell)) return;
    for (const uint32_t value : values_to_try(variations_.value_of(cell, {}), counted)) {
      const std::optional<Changes> changes =
          repairer_.repair({cell, value, most_steps, lookup}, most_work_);
      if (!changes || (counted != nullptr && size_of_count(site, *changes) <= counted->weight)) {
        continue;
      }
      found_.insert({table, column});
      findings_.push_back(finding(fault, site, cell, *changes));
      return;
    }
  }

  void ask_for_other_runs() {
    if (!Rerunner::can_afford(variations_, kWorkOfReruns)) return;
    Rerunner rerunner(variations_, kWorkOfReruns);
    for (uint32_t table = 0; table < rows_.size(); ++table) {
      const std::optional<ShortRun> run = rerunner.end_early(table);
      if (!run) continue;
      findings_.push_back(fmt::format(
          "table {}: it can end after {} of its {} rows, and then nothing binds the public value "
          "{}; constrain its last row, or give its 'rows'",
          quote(variations_.table(table).name), run->n_rows, variations_.n_rows(table),
          quote(variations_.witness().air->publics[run->unbound_public])));
      return;
    }
    for (uint32_t turn = 0; turn < kMostRows; ++turn) {
      for (uint32_t table = 0; table < rows_.size(); ++table) {
        if (turn >= rows_[table].size()) continue;
        const std::optional<OtherRun> run = rerunner.branch_off(table, rows_[table][turn]);
        if (!run) continue;
        findings_.push_back(finding(Fault::kLooseCell, {}, run->origin, run->changes));
        return;
      }
    }
  }

  int64_t size_of_count(Site site, const Changes& changes) {
    const uint32_t count = variations_.evaluate(site, variations_.lookup_at(site)->count, changes);
    return std::abs(signed_count(count, variations_.modulus()));
  }

  std::string shown(uint32_t value) const { return show(variations_.witness().field, value); }

  // Public values come first, since they make the statement a false one.
  std::string followers(Cell origin, const Changes& changes) const {
    constexpr size_t kMostNames = 4;
    std::vector<std::string> names;
    for (const auto& [cell, change] : changes) {
      if (cell.is_public()) {
        names.insert(names.begin(),
                     "the public value " + quote(variations_.witness().air->publics[cell.column]));
      } else if (cell != origin && !variations_.is_multiplicity(cell.table, cell.column)) {
        const std::string name = quote(variations_.table(cell.table).columns[cell.column]);
        if (std::ranges::count(names, name) == 0) names.push_back(name);
      }
    }
    if (names.size() > kMostNames) {
      names.resize(kMostNames);
      names.back() = "others";
    }
    return names.empty() ? "" : fmt::format(", followed by {}", fmt::join(names, ", "));
  }

  std::string finding(Fault fault, Site site, Cell cell, const Changes& changes) {
    const Table& table = variations_.table(cell.table);
    const std::string change =
        fmt::format("the column {} can change from {} to {} on row {}{}",
                    quote(table.columns[cell.column]), shown(variations_.value_of(cell, {})),
                    shown(changes.at(cell).value), cell.row, followers(cell, changes));
    if (fault == Fault::kLooseCell) {
      return fmt::format("table {}: {}, and nothing breaks; constrain it, or list it in 'free'",
                         quote(table.name), change);
    }
    const Lookup& lookup = *variations_.lookup_at(site);
    const std::string role = lookup_role(site.rule - table.constraints.size(), lookup.name);
    const std::string bus = quote(variations_.witness().air->buses[lookup.bus].name);
    if (fault == Fault::kChosenOffer) {
      return fmt::format(
          "table {}, {}: the prover chooses what it offers on the bus {}: {}; make it a fixed "
          "column, or constrain it",
          quote(table.name), role, bus, change);
    }
    return fmt::format(
        "table {}, {}: nothing keeps its count on the bus {} within the weight {}: {}, which gives "
        "it a size of {}; constrain it",
        quote(table.name), role, bus, lookup.weight, change, size_of_count(site, changes));
  }

  Variations variations_;
  Repairer repairer_;
  std::vector<Question> questions_;
  std::vector<std::vector<uint32_t>> rows_;  // By table.
  uint64_t most_work_ = 0;
  std::set<std::pair<uint32_t, uint32_t>> found_;  // A table and a column.
  std::vector<std::string> findings_;
};

}  // namespace

std::vector<std::string> probe(const Witness& witness) { return Probe(witness).run(); }

}  // namespace gyre::air
