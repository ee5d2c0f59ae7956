#include "gyre/circle/prover/plan.hpp"

namespace gyre::circle {

Plan make_plan(shard::Rank& rank, StarkLayout layout, const FixedValues& fixed_values) {
  rank.begin_stage(Stage::kPlan);
  Plan plan{std::move(layout)};
  for (const Component& component : plan.layout.components) {
    TableGraph table(plan.layout, component);
    const uint32_t log_rows = component.log_rows;
    // A GPU compiles them in this order, which is that of their use.
    std::optional<RowProgram> added;
    std::optional<RowProgram> lookups;
    if (!table.added_columns.empty()) {
      added.emplace(rank, values_tape(table.graph, table.added_columns), log_rows);
    }
    if (!component.batches.empty()) lookups.emplace(rank, lookups_tape(table.graph), log_rows);
    RowProgram constraints(rank, constraints_tape(table.graph), log_rows);
    plan.programs.push_back(
        {std::move(table), std::move(added), std::move(lookups), std::move(constraints)});
  }
  plan.fixed = commit_fixed(rank, plan.layout, fixed_values);
  return plan;
}

}  // namespace gyre::circle
