#pragma once

// The insides of the lowest level's classes, and how its work is planned.

#include "gyre/api/circle_trees.hpp"
#include "gyre/circle/prover/graph_prover.hpp"
#include "gyre/runtime/planner.hpp"

namespace gyre {
namespace detail {

struct GraphPrograms {
  runtime::PerRank<circle::ProgramCache> caches;
};

struct TreePlanState {
  Device device;
  circle::Settings settings;
  shard::Strategy strategy;
  bool has_lookups = false;
};

// What a tree and its builder both know.
struct TreeRecord {
  Device device;  // First, so that it outlives the columns' memory.
  circle::Settings settings;
  circle::TreeShape shape;
  std::optional<circle::TreePlan> plan;
  // Each strategy that it was built under, with the number of columns by the end of that.
  std::vector<std::pair<shard::Strategy, size_t>> history;
  std::vector<uint32_t> witness_details;  // What the memory of its witnesses depends on.
  size_t array_bytes = 0;

  // Refuses a height that the settings rule out.
  void add_columns(size_t n_columns, uint32_t log_rows);
  void add_witness(const witness::Witness& witness);
  size_t n_cells() const;
};

struct TreeState : TreeRecord {
  runtime::PerRank<circle::Commitment> parts;
};

struct TreeBuilderState : TreeRecord {
  runtime::PerRank<circle::CommitmentBuilder> parts;  // Empty once it is spent.

  // Without a plan: the cells that `expect` announced, counted from the tree's first,
  std::optional<size_t> n_expected_cells;
  // and what the latest guess left room for.
  size_t n_guessed_cells = 0;
  uint32_t log_guessed_leaves = 0;
  std::optional<shard::Strategy> guessed_strategy;
};

}  // namespace detail

namespace circle {

runtime::PerRank<ProgramCache>& caches_of(const Device& device);

template <class T, class... Arguments>
runtime::PerRank<T> one_for_each_rank(const Device& device, const Arguments&... arguments) {
  std::vector<T> items;
  while (items.size() < state_of(device).team.members().size()) items.emplace_back(arguments...);
  return runtime::PerRank<T>(std::move(items));
}

// Refuses a tree that cannot be part of the proof.
std::vector<TreeShape> shapes_of(std::span<const Tree> trees, const Device& device,
                                 const Settings& settings);
std::vector<const Commitment*> parts_of(std::span<const Tree> trees, const shard::Rank& rank);

// Adds the components' LogUp columns to the record. Refuses components that read what the earlier
// trees lack.
void record_lookups(detail::TreeRecord& record, std::span<const TreeShape> earlier,
                    std::span<const GraphComponent> components);

// Has the ranks follow the fastest strategy under which the outlined proof fits.
void plan_outline(runtime::Ranks& ranks, const Device& device, const Settings& settings,
                  const ProofOutline& outline);

// One call on a builder that has no plan.
struct Step {
  const detail::TreeRecord& after;  // The tree as it will then be.
  std::span<const Tree> earlier;
  std::span<const GraphComponent> components;
  std::vector<runtime::TracePlacement> traces;
  std::function<void(shard::Rank&, CommitmentBuilder&, ProgramCache&)> dry_run;
};

// The rest of such a proof is unknown, so this plans for a guess: the step, then the cells that are
// expected or else as many again, and then a proof that samples them all.
void plan_step(runtime::Ranks& ranks, detail::TreeBuilderState& builder, const Step& step);

}  // namespace circle
}  // namespace gyre
