#pragma once

#include <map>
#include <memory>

#include "gyre/circle/prover/row_program.hpp"

namespace gyre::circle {

// One rank's programs for callers' graphs, each made once.
class ProgramCache {
 public:
  enum class Kind { kConstraints, kLookups };

  ProgramCache() = default;
  ProgramCache(ProgramCache&&) = default;
  ProgramCache& operator=(ProgramCache&&) = default;
  ~ProgramCache() = default;

  // One without programs, for a dry run. It shares the tapes, so that no graph is lowered twice.
  ProgramCache for_stand_in() const;

  // Equal graphs have equal numbers.
  uint32_t number_of(const ExpressionGraph& graph);

  // The result borrows from the component and the cache.
  BoundComponent bind(shard::Rank& rank, const GraphComponent& component, Kind kind);

  // Waits until programs of both kinds are ready for each.
  void compile(shard::Rank& rank, std::span<const GraphComponent> components);

  // How many tapes programs were made from.
  size_t n_tapes() const { return programs_.size(); }

 private:
  struct Lowered {
    std::map<ExpressionGraph, uint32_t> numbers;
    std::map<std::pair<uint32_t, Kind>, GraphTape> tapes;
  };

  std::shared_ptr<Lowered> lowered_ = std::make_shared<Lowered>();
  // A tape is prepared for a height, and for how the rank cuts up its work.
  std::map<std::pair<uint32_t, Kind>, std::map<std::pair<uint32_t, shard::Cut>, RowProgram>>
      programs_;
};

}  // namespace gyre::circle
