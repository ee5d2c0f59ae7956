#pragma once

// One rank's part in the proof of an AIR: the setup that many proofs share, and each one's steps.

#include <optional>

#include "gyre/circle/format/proof.hpp"
#include "gyre/circle/layout.hpp"
#include "gyre/circle/prover/commitment_builder.hpp"
#include "gyre/circle/prover/row_program.hpp"
#include "gyre/circle/prover/tree_prover.hpp"

namespace gyre::circle {

struct ComponentTapes {
  TableGraph table;
  std::optional<GraphTape> added_columns;
  std::optional<GraphTape> lookup_fractions;
  GraphTape constraints;
  uint32_t log_rows = 0;
  uint32_t log_size = 0;  // Of the constraints' domain.
  Scaling scaling;
};

// The part of a setup that needs no device.
struct LoweredLayout {
  StarkLayout layout;
  std::vector<ComponentTapes> tapes;  // A hidden proof has one more than it has tables.
};

LoweredLayout lower(StarkLayout layout);

struct ComponentPrograms {
  TableGraph table;
  std::optional<RowProgram> added_columns;
  std::optional<RowProgram> lookup_fractions;
  RowProgram constraints;
};

// All that depends on the AIR, the heights and the settings, but not on the traces. It stays on the
// device, for any number of proofs.
struct Setup {
  StarkLayout layout;
  std::vector<ComponentPrograms> programs;  // One for each component's tapes.
  Commitment fixed;                         // It keeps its values.
};

Commitment commit_fixed(shard::Rank& rank, const StarkLayout& layout,
                        const FixedValues& fixed_values);

Setup make_setup(shard::Rank& rank, LoweredLayout lowered, const FixedValues& fixed_values);

// One proof, step by step, with the transcript left to the caller. Call the steps in order, and the
// two for lookups only if the layout has any. The rank and the setup must outlive it.
class StarkProver {
 public:
  StarkProver(shard::Rank& rank, const Setup& setup, std::vector<M31> public_values);

  const Digest& fixed_root() const { return setup_.fixed.tree.root(); }

  // There is a trace for each component; that of a table without columns is ignored. Traces that
  // lookups read may be borrowed until `compute_lookups` returns.
  Digest commit_main(std::span<const TraceView> traces);

  // Returns the sum of each component with lookups.
  std::vector<QM31> compute_lookups(const LookupChallenges& challenges);
  Digest commit_lookups();

  // Stwo's `prove`, on a channel that has absorbed the roots so far. Throws kUnsatisfied.
  StarkProof finish(Channel& channel);

 private:
  BoundComponent bind(size_t index, const RowProgram& program, const QM31& mean = {}) const;
  Digest commit(Stage stage, bool keeps_values);
  void draw_masks();
  CommitmentBuilder::Mask mask_of(uint32_t tree, const Component& component) const;

  shard::Rank& rank_;
  const Setup& setup_;
  Claim claim_;
  MaskKey mask_key_{};
  std::vector<QM31> sum_masks_;  // By component: what it adds to its lookup sum, on each row.
  CommitmentBuilder builder_;
  std::vector<Commitment> commitments_;  // All but the fixed tree, which is the setup's.
};

// A whole proof under Gyre's own transcript. The traces are as StarkProver takes them, and the
// public values are in the AIR's order. Throws kUnsatisfied.
Proof make_proof(shard::Rank& rank, const Setup& setup, const Digest& air_digest,
                 std::span<const TraceView> traces, const std::vector<M31>& public_values);

}  // namespace gyre::circle
