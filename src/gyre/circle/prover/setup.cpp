#include "gyre/circle/prover/setup.hpp"

#include "gyre/circle/prover/commitment_builder.hpp"

namespace gyre::circle {

Commitment commit_fixed(shard::Rank& rank, const StarkLayout& layout,
                        const FixedValues& fixed_values) {
  require_fixed_heights(layout, fixed_values);
  CommitmentBuilder builder(layout.settings);
  for (std::span sources = layout.fixed_sources; !sources.empty();) {
    const uint32_t log_rows = sources.front().log_rows;
    size_t count = 1;
    while (count < sources.size() && sources[count].log_rows == log_rows) ++count;
    io::HostTable host(size_t{1} << log_rows, count);
    for (size_t i = 0; rank.strategy().reads_traces && i < count; ++i) {
      fill_fixed_column(host.column(i), sources[i], fixed_values);
    }
    // Execution order is never borrowed, so the kept values outlive `host`.
    const TraceView trace{.data = host.data(), .n_rows = host.n_rows(), .n_columns = count};
    builder.add(rank, {&trace, 1}, true);
    sources = sources.subspan(count);
  }
  return builder.commit(rank, layout.log_leaves());
}

Setup make_setup(shard::Rank& rank, StarkLayout layout, const FixedValues& fixed_values) {
  rank.begin_stage(Stage::kPlan);
  Setup setup{std::move(layout)};
  for (const Component& component : setup.layout.components) {
    TableGraph table(setup.layout, component);
    const uint32_t log_rows = component.log_rows;
    // A GPU compiles them in this order, which is that of their use.
    std::optional<RowProgram> added;
    std::optional<RowProgram> lookups;
    if (!table.added_columns.empty()) {
      added.emplace(rank, values_tape(table.graph, table.added_columns), log_rows);
    }
    if (!component.batches.empty()) lookups.emplace(rank, lookups_tape(table.graph), log_rows);
    RowProgram constraints(rank, constraints_tape(table.graph), log_rows);
    setup.programs.push_back(
        {std::move(table), std::move(added), std::move(lookups), std::move(constraints)});
  }
  setup.fixed = commit_fixed(rank, setup.layout, fixed_values);
  return setup;
}

}  // namespace gyre::circle
