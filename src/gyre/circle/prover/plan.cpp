#include "gyre/circle/prover/plan.hpp"

namespace gyre::circle {

Plan make_plan(shard::Rank& rank, StarkLayout layout, const FixedValues& fixed_values) {
  rank.begin_stage("plan");
  Plan plan{std::move(layout)};
  const air::Definition& air = *plan.layout.air;
  for (const Component& component : plan.layout.components) {
    ComponentPrograms& programs = plan.programs.emplace_back();
    if (component.table->columns.empty() || !component.helpers.empty()) {
      programs.added_columns = RowProgram::added_columns(rank, component);
    }
    if (!component.batches.empty()) {
      programs.lookup_fractions = RowProgram::lookup_fractions(rank, air, component);
    }
    programs.constraints = RowProgram::constraints(rank, air, component);
  }
  plan.fixed = commit_fixed(rank, plan.layout, fixed_values);
  return plan;
}

}  // namespace gyre::circle
