#pragma once

#include <map>
#include <tuple>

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

  // The result borrows from the component and the cache.
  BoundComponent bind(shard::Rank& rank, const GraphComponent& component, Kind kind);

  // Waits until programs of both kinds are ready for each.
  void compile(shard::Rank& rank, std::span<const GraphComponent> components);

  size_t n_tapes() const { return n_tapes_; }

 private:
  struct Entry {
    std::map<Kind, GraphTape> tapes;
    // A tape is prepared for a height, and for how the rank cuts up its work.
    std::map<std::tuple<Kind, uint32_t, shard::Cut>, RowProgram> programs;
  };

  std::map<ExpressionGraph, Entry> entries_;
  size_t n_tapes_ = 0;
};

}  // namespace gyre::circle
