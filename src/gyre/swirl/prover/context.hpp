#pragma once

// What the stages of one proof share.

#include <optional>

#include "gyre/shard/sumcheck/codeword.hpp"
#include "gyre/shard/grinding.hpp"
#include "gyre/shard/sumcheck/row_sumcheck.hpp"
#include "gyre/shard/sumcheck/stacked_matrix.hpp"
#include "gyre/shard/sumcheck/vectors.hpp"
#include "gyre/swirl/layout.hpp"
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
  // By part, with a short table repeated; and then the selectors' part if that is read.
  std::vector<shard::ConstPages> parts;
  std::optional<shard::IndicatorColumn> selector;
};

struct Context {
  shard::Rank& rank;
  ProvingKey& key;
  Layout layout;
  std::vector<TraceOnDevice> traces;
  std::vector<const CommittedPart*> commitments;
  Transcript transcript;

  const Params& params() const { return layout.params(); }
  shard::Paging paging() const { return commitments.front()->matrix.paging(); }

  // Observes the least witness, so that proofs are deterministic.
  BabyBear grind(uint32_t n_bits) {
    if (n_bits == 0) return {};
    const BabyBear witness = BabyBear::from(
        shard::find_witness(rank, {transcript.state(), transcript.position(), n_bits}));
    transcript.check_witness(n_bits, witness);
    return witness;
  }
};

}  // namespace gyre::swirl
