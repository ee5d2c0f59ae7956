#include "gyre/circle/prover/program_cache.hpp"

namespace gyre::circle {

BoundComponent ProgramCache::bind(shard::Rank& rank, const GraphComponent& component, Kind kind) {
  const ExpressionGraph& graph = component.graph;
  Entry& entry = entries_[graph];
  if (!entry.tapes.contains(kind)) {
    entry.tapes[kind] = kind == Kind::kConstraints ? constraints_tape(graph) : lookups_tape(graph);
    ++n_tapes_;
  }
  const uint32_t log_rows = component.log_rows;
  const auto program = entry.programs.try_emplace({kind, log_rows, rank.cut_for(log_rows)}, rank,
                                                  entry.tapes[kind], log_rows);
  return {graph, component.columns, component.parameters, program.first->second};
}

void ProgramCache::compile(shard::Rank& rank, std::span<const GraphComponent> components) {
  std::vector<const RowProgram*> programs;
  for (const GraphComponent& component : components) {
    programs.push_back(&bind(rank, component, Kind::kConstraints).program);
    if (component.graph.batches.empty()) continue;
    programs.push_back(&bind(rank, component, Kind::kLookups).program);
  }
  for (const RowProgram* program : programs) program->prepared.program->finish_compiling();
}

}  // namespace gyre::circle
