#pragma once

// The lowest level: Stwo's commitment scheme and its `prove`, over any trees and components. The
// caller owns the transcript, and mixes each root.

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "gyre/air/traces/trace_view.hpp"
#include "gyre/api/device.hpp"
#include "gyre/api/witness.hpp"
#include "gyre/circle/channel.hpp"
#include "gyre/circle/expression_graph.hpp"
#include "gyre/circle/format/stark_proof.hpp"

namespace gyre::detail {
struct TreeBuilderState;
struct TreePlanState;
struct TreeState;
}  // namespace gyre::detail

namespace gyre::circle {

// As ProveOptions::on_stage.
using OnStage = std::function<void(std::string_view stage)>;

// Extended columns and their Merkle tree. It stays on its device, and serves any number of proofs
// of the same hash, blowup and lifting size.
class GYRE_API Tree : public detail::Handle<const detail::TreeState> {
 public:
  using Handle::Handle;

  Digest root() const;
};

// A proof that is still to be made: its trees in order, and its components.
struct ProofOutline {
  std::span<const Tree> committed;
  // For each further tree of loose columns, the log height of each.
  std::vector<std::vector<uint32_t>> log_rows;
  // Whether a last tree follows, from `add_lookups` of all the components.
  bool adds_lookups = false;
  // Their parameters may have any values. Without components, the proof only samples the trees.
  std::span<const GraphComponent> components;
  bool samples_all_of_tree_0 = false;
  // Trees from `add_witness`, which come after those of loose columns and before that of lookups.
  // The plan also serves other data, if each array's records round up to the same power of two.
  std::span<const witness::Witness> witnesses;
};

// How such a proof uses a device's memory. It serves any number of proofs of that outline.
class GYRE_API TreePlan : public detail::Handle<const detail::TreePlanState> {
 public:
  using Handle::Handle;

  MemoryTier tier() const;
};

// The fastest that fits the memory that is free now. If none does, it throws kOutOfMemory with what
// the proof needs, before any of its work is done.
GYRE_API TreePlan plan_trees(const Device& device, const Settings& settings,
                             const ProofOutline& outline);

// Extends columns as they come. After `commit`, or a failure on the device, it refuses every call.
class GYRE_API TreeBuilder : public detail::Handle<detail::TreeBuilderState> {
 public:
  TreeBuilder(const Device& device, const Settings& settings);

  // Call one of these two first. Otherwise the builder leaves room for as many cells again as it
  // has.

  // `prove_trees` follows the plan of its last tree too.
  void follow(const TreePlan& plan) const;
  // For a caller who knows only how many cells the proof has yet to commit to, in this tree and the
  // later ones.
  void expect(size_t n_cells) const;

  // The traces may differ in height, and are not needed after the call. Neighbours of one height
  // are extended together, so pass many at once.
  void add_columns(std::span<const TraceView> traces, const OnStage& on_stage = {}) const;
  // The same, and faster for many columns that lie apart, or that have small values.
  void add_loose_columns(std::span<const LooseColumn> columns, const OnStage& on_stage = {}) const;
  // Writes the witness's tables on the device, and adds their columns. If a row faults it throws
  // kInvalidInput, with the table and the row.
  void add_witness(const witness::Witness& witness, const OnStage& on_stage = {}) const;

  // Adds four LogUp columns for each batch of each component, computed from the earlier `trees`.
  // Returns each component's sum.
  std::vector<QM31> add_lookups(std::span<const Tree> trees,
                                std::span<const GraphComponent> components,
                                const OnStage& on_stage = {}) const;

  Tree commit(const OnStage& on_stage = {}) const;
};

struct TreeProveOptions {
  // Stwo's `include_all_preprocessed_columns`.
  bool samples_all_of_tree_0 = false;
  bool wants_paths = false;
  OnStage on_stage;
};

struct TreeProof {
  StarkProof proof;
  OpenedPaths paths;  // Empty unless they were wanted.
};

// Stwo's `prove_ex` after its first step, which is `coefficient = channel.draw_qm31()`. If a
// constraint is broken it throws kUnsatisfied, with the component, the constraint and the row.
GYRE_API TreeProof prove_trees(const Settings& settings, std::span<const Tree> trees,
                               std::span<const GraphComponent> components, const QM31& coefficient,
                               Channel& channel, const TreeProveOptions& options = {});

// The nonce that Stwo's SimdBackend would find.
GYRE_API uint64_t grind(const Device& device, const Channel& channel, uint32_t n_bits);

// Compiles the components' kernels side by side, and waits for them. They serve other heights and
// every memory tier.
GYRE_API void compile(const Device& device, std::span<const GraphComponent> components);

// A device makes programs from a graph when it first needs them, and keeps them. This counts them.
GYRE_API size_t n_graph_programs(const Device& device);

}  // namespace gyre::circle
