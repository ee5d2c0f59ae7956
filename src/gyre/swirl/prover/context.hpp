#pragma once

// swirl/prover/ is one rank's work on a SWIRL proof. It keeps the transcript and does what is small
// on the host, and leaves all work on rows to shard/sumcheck/. This file has what the stages of one
// proof share, and then the stages in their order. Each reduces the claims of the one before to
// claims at a new point.

#include <optional>

#include "gyre/shard/rank.hpp"
#include "gyre/shard/sumcheck/codeword.hpp"
#include "gyre/shard/sumcheck/row_sumcheck.hpp"
#include "gyre/shard/sumcheck/stacked_matrix.hpp"
#include "gyre/swirl/layout.hpp"
#include "gyre/swirl/proof.hpp"
#include "gyre/swirl/prover/proving_key.hpp"
#include "gyre/swirl/transcript.hpp"

namespace gyre::swirl {

struct CommittedPart {
  shard::StackedMatrix matrix;
  shard::Codeword codeword;
};

struct TraceOnDevice {
  const PreparedTable* prepared = nullptr;
  std::span<const BabyBear> public_values;
  // The columns of each part, with a short table repeated to fill a chunk. If the selectors are
  // read, their part follows.
  std::vector<shard::ConstPages> parts;
  shard::WordForm common_form = shard::WordForm::kMontgomery;  // No other part is ever borrowed.
  std::optional<shard::IndicatorColumn> selector;
};

struct Context {
  shard::Rank& rank;
  ProvingKey& key;
  Layout layout;
  std::vector<TraceOnDevice> traces;
  std::vector<const CommittedPart*> commitments;
  Transcript transcript;
  std::unique_ptr<Arena> lookup_memory;  // If it is taken ahead of GKR.

  const Params& params() const { return layout.params(); }
  shard::Paging paging() const { return commitments.front()->matrix.paging(); }

  // Observes the least witness, so that proofs are deterministic.
  BabyBear grind(uint32_t n_bits) {
    if (n_bits == 0) return {};
    const BabyBear witness = BabyBear::from(least_witness(n_bits));
    transcript.check_witness(n_bits, witness);
    return witness;
  }

  uint32_t least_witness(uint32_t n_bits) const {
    constexpr uint32_t kMostHostBits = 6;  // They take less than a launch.
    if (n_bits <= kMostHostBits) return transcript.least_witness(n_bits);
    return shard::find_witness(rank, {transcript.state(), transcript.position(), n_bits});
  }
};

struct GkrClaim {
  Quartic beta{};              // Its powers weigh a message's values.
  std::vector<Quartic> point;  // Where the leaves' multilinear extensions are claimed.
};

// Shows that the fractions of all interactions add up to zero.
GkrClaim prove_gkr(Context& context, GkrProof& proof);

// One sumcheck for all constraints and for the leaves' claims. Returns the point of its openings:
// the univariate round's challenge, and then the others'.
std::vector<Quartic> prove_zerocheck(Context& context, GkrClaim claim, ZerocheckProof& proof);

// Reduces the openings of the traces' columns at `point` to those of the stacked columns at the
// point that it returns. Both have a coordinate for a chunk's rows, and then one for each bit.
std::vector<Quartic> prove_stacking(Context& context, Point point, StackingProof& proof);

// Gives the proof its rounds, with openings of their final sizes. They are megabytes, whose fresh
// pages are best touched while the device is busy.
void outline_whir(const Layout& layout, WhirProof& proof);
// Opens every stacked column at the stacking reduction's point. The proof has its outline.
void prove_whir(Context& context, Point point, WhirProof& proof);

}  // namespace gyre::swirl
