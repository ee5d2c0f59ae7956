#pragma once

// One rank's part in a proof of a caller's own trees and components. The arguments are checked.

#include "gyre/circle/prover/program_cache.hpp"
#include "gyre/circle/prover/tree_prover.hpp"
#include "gyre/shard/fri/imports.hpp"
#include "gyre/shard/step_budget.hpp"

namespace gyre::circle {

struct CallerTree {
  Commitment commitment;
  MemoryTier leanest_tier = MemoryTier::kResident;
  // Where there is room, a table's values wait for the first lookups, and save them an FFT. Others
  // have a table without rows here.
  mutable shard::TableList values;
};

// The columns of a tree so far.
class CallerTreeBuilder {
 public:
  explicit CallerTreeBuilder(const Settings& settings) : settings_(settings) {}

  void expect(size_t n_cells) { bytes_to_come_ = sizeof(M31) * n_cells; }

  // Both wait for the device, so that the caller may release the traces.
  void add_columns(const shard::StepBudget& budget, std::span<const TraceView> traces);
  void add_columns(const shard::StepBudget& budget, std::span<const LooseColumn> columns);
  std::vector<QM31> add_lookups(const shard::StepBudget& budget, ProgramCache& programs,
                                std::span<const CallerTree* const> trees,
                                std::span<const GraphComponent> components);
  CallerTree commit(const shard::StepBudget& budget, uint32_t log_leaves);

 private:
  template <class Trace>
  void add_in_batches(const shard::StepBudget& budget, std::span<const Trace> traces);
  // Both give values only if those are worth keeping.
  shard::ExtendedTrace extend(const shard::StepBudget& budget,
                              std::span<const TraceView> traces) const;
  shard::ExtendedTrace extend(const shard::StepBudget& budget,
                              std::span<const LooseColumn> columns) const;
  void add_table(shard::ExtendedTrace table);
  // For a step that adds columns whose values take `own_bytes`.
  void fit(const shard::StepBudget& budget, size_t own_bytes, shard::StepBytes step);

  Settings settings_;
  shard::TableList extensions_;
  shard::TableList values_;
  MemoryTier leanest_tier_ = MemoryTier::kResident;
  std::optional<size_t> bytes_to_come_;
};

// As `prove_components`, but a failure names the constraint.
StarkProof prove_caller_trees(const shard::StepBudget& budget, ProgramCache& programs,
                              const TreeLayout& layout, std::span<const CallerTree* const> trees,
                              std::span<const GraphComponent> components, const QM31& coefficient,
                              Channel& channel, OpenedPaths* paths);

}  // namespace gyre::circle
