#include "gyre/circle/prover/program_cache.hpp"

namespace gyre::circle {

ProgramCache ProgramCache::for_stand_in() const {
  ProgramCache cache;
  cache.lowered_ = lowered_;
  return cache;
}

uint32_t ProgramCache::number_of(const ExpressionGraph& graph) {
  const auto next = static_cast<uint32_t>(lowered_->numbers.size());
  return lowered_->numbers.try_emplace(graph, next).first->second;
}

BoundComponent ProgramCache::bind(shard::Rank& rank, const GraphComponent& component, Kind kind) {
  const ExpressionGraph& graph = component.graph;
  const std::pair key(number_of(graph), kind);
  if (!lowered_->tapes.contains(key)) {
    lowered_->tapes[key] =
        kind == Kind::kConstraints ? constraints_tape(graph) : lookups_tape(graph);
  }
  const uint32_t log_rows = component.log_rows;
  const auto program = programs_[key].try_emplace({log_rows, rank.cut_for(log_rows)}, rank,
                                                  lowered_->tapes[key], log_rows);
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
