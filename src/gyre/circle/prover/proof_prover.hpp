#pragma once

#include "gyre/circle/format/proof.hpp"
#include "gyre/circle/prover/plan.hpp"

namespace gyre::circle {

// A whole proof under Gyre's own transcript. The traces are as StarkProver takes them, and the
// public values in the AIR's order. Throws kUnsatisfied.
Proof make_proof(shard::Rank& rank, const Plan& plan, const Digest& air_digest,
                 std::span<const TraceView> traces, const std::vector<M31>& public_values);

}  // namespace gyre::circle
