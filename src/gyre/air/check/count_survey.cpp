#include <fmt/core.h>
#include <omp.h>

#include <algorithm>
#include <map>

#include "gyre/air/check/check.hpp"
#include "gyre/air/counts.hpp"
#include "gyre/air/parse/place.hpp"
#include "gyre/base/text.hpp"
#include "gyre/base/threads.hpp"

namespace gyre::air {
namespace {

// Of one count, over some rows. Both sums are of sizes.
struct Totals {
  uint64_t sent = 0;
  uint64_t received = 0;
  uint32_t largest = 0;

  void add(std::span<const uint32_t> counts, uint32_t modulus) {
    Totals own;
    for (const uint32_t count : counts) {
      const uint32_t negated = modulus - count;
      own.sent += count < negated ? count : 0;
      own.received += count < negated ? 0 : negated;
      own.largest = std::max(own.largest, std::min(count, negated));
    }
    add(own);
  }

  void add(const Totals& other) {
    sent += other.sent;
    received += other.received;
    largest = std::max(largest, other.largest);
  }
};

// Reading in stored order jumps about, and totals need no order unless a row is compared with
// another, or with a column that lies otherwise.
TableValues in_any_order(TableValues values) {
  for (const Node& node : values.table->nodes) {
    if (node.op == Op::kFixed || node.op == Op::kFirst || node.op == Op::kLast ||
        node.offset != 0) {
      return values;
    }
  }
  for (HostColumn& column : values.columns) column.is_stored_order = false;
  return values;
}

// By the root of each count.
std::map<NodeId, Totals> totals_of(const Witness& witness, const TableValues& values) {
  std::map<NodeId, Totals> totals;
  for (const Lookup& lookup : values.table->lookups) totals[lookup.count.root];
  const TableValues unordered = in_any_order(values);
  // Made here, since nothing may throw among the threads.
  const RowEvaluator blank(witness, unordered);
  const size_t n_tiles = blank.n_tiles();
  const int n_workers = usable_threads_if(n_tiles > 1);
  std::vector<RowEvaluator> evaluators(n_workers, blank);
  std::vector<std::map<NodeId, Totals>> found(n_workers, totals);
#pragma omp parallel for num_threads(n_workers)
  for (size_t tile = 0; tile < n_tiles; ++tile) {
    RowEvaluator& evaluator = evaluators[omp_get_thread_num()];
    evaluator.evaluate(tile);
    for (auto& [root, own] : found[omp_get_thread_num()]) {
      own.add(evaluator.values_of(root), modulus_of(witness.field));
    }
  }
  for (const std::map<NodeId, Totals>& of_worker : found) {
    for (const auto& [root, own] : of_worker) totals[root].add(own);
  }
  return totals;
}

}  // namespace

CountSurvey survey_counts(const Witness& witness) {
  const uint32_t modulus = modulus_of(witness.field);
  const std::vector<Bus>& buses = witness.air->buses;
  CountSurvey survey{.may_wrap = std::vector<bool>(buses.size())};
  std::vector<Totals> of_buses(buses.size());
  for (const TableValues& values : witness.tables) {
    const Table& table = *values.table;
    if (table.lookups.empty()) continue;
    const std::map<NodeId, Totals> totals = totals_of(witness, values);
    for (size_t k = 0; k < table.lookups.size(); ++k) {
      const Lookup& lookup = table.lookups[k];
      const Totals& own = totals.at(lookup.count.root);
      Totals& bus = of_buses[lookup.bus];
      bus.add(own);
      if (std::max(bus.sent, bus.received) >= modulus) survey.may_wrap[lookup.bus] = true;
      if (lookup.weight == 0 || own.largest <= lookup.weight) continue;
      survey.warnings.push_back(fmt::format(
          "table {}, {}: its count on the bus {} reaches a size of {}, but its weight is {}; raise "
          "the weight, or make it 0 on the side that offers values",
          quote(table.name), lookup_role(k), quote(buses[lookup.bus].name), own.largest,
          lookup.weight));
    }
  }
  shorten(survey.warnings);
  return survey;
}

}  // namespace gyre::air
