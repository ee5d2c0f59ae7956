#pragma once

// From an expression graph to the tapes that a device runs on each row, and how they are run.

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "gyre/air/tape/tape.hpp"
#include "gyre/circle/constraints.hpp"
#include "gyre/circle/expression_graph.hpp"
#include "gyre/circle/prover/commitment.hpp"
#include "gyre/shard/programs.hpp"

namespace gyre::circle {

// A table of an AIR, as a component for the prover.
struct TableGraph {
  ExpressionGraph graph;
  std::vector<ColumnId> columns;  // One for each mask.
  // The nodes of the columns that the prover adds: one of zeros if the table has none of its own,
  // the helpers, and the sum mask.
  std::vector<uint32_t> added_columns;
  std::vector<uint32_t> public_indices;

  TableGraph(const StarkLayout& layout, const Component& component);

  // The last component of a hidden proof.
  explicit TableGraph(const StarkLayout& layout);

  // Only the added columns read the sum mask's value.
  std::vector<M31> parameters(const Claim& claim, const QM31& lookup_mean,
                              const QM31& sum_mask) const;
};

struct GraphTape {
  tape::Tape tape;
  // For each column that the tape reads, the index of its mask in the graph.
  std::vector<uint32_t> masks;
};

// Gives Σ weight · constraint, in four columns. The tape's parameters are the graph's, and then the
// four coordinates of each weight.
// With a scaling, one more column follows the masks', and the sum is multiplied by it.
GraphTape constraints_tape(const ExpressionGraph& graph, Scaling scaling = {});
// For each batch, the sum of the row's fractions up to it, in four columns.
GraphTape lookups_tape(const ExpressionGraph& graph);
// One column for each of these nodes, which are in M31.
GraphTape values_tape(const ExpressionGraph& graph, std::span<const uint32_t> nodes);

// Something that a component computes on every row, prepared for a device and a height.
struct RowProgram {
  shard::PreparedTape prepared;
  std::vector<uint32_t> masks;  // As GraphTape's.
  uint32_t log_rows = 0;
  // For the constraints of a hidden component: their scaling, and its values where they are run.
  Scaling scaling;
  shard::Table scales;

  RowProgram(shard::Rank& rank, GraphTape tape, uint32_t log_height)
      : prepared(shard::prepare(rank, std::move(tape.tape), log_height)),
        masks(std::move(tape.masks)),
        log_rows(log_height) {}
};

// A component in one proof, with one of its programs.
struct BoundComponent {
  const ExpressionGraph& graph;
  std::span<const ColumnId> columns;
  std::vector<M31> parameters;
  const RowProgram& program;

  std::vector<ColumnId> columns_read() const;

  // Runs it on the trace domain, where `values` lie.
  shard::Table run(shard::Rank& rank, const TreeColumns& values) const;
  // Runs a program of constraints on one or two blocks of as many rows as the component
  // has, with a set of weights for each.
  shard::Table run_weighted(shard::Rank& rank, const TreeColumns& trees,
                            std::span<const std::vector<QM31>> weights_by_block) const;
};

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
