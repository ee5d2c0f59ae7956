#pragma once

// Stwo's `prove`, for any trees and components. An AIR's proof ends with it too.

#include "gyre/circle/channel.hpp"
#include "gyre/circle/prover/row_program.hpp"
#include "gyre/circle/format/stark_proof.hpp"

namespace gyre::circle {

// The channel has absorbed the trees' roots, and then given the constraints' `coefficient`. The
// components' programs are their constraints. `paths` may be null. Throws kUnsatisfied.
StarkProof prove_components(shard::Rank& rank, const TreeLayout& layout,
                            std::vector<const Commitment*> trees,
                            std::span<const BoundComponent> components, const QM31& coefficient,
                            Channel& channel, OpenedPaths* paths = nullptr);

// The nonce that Stwo's SimdBackend finds.
uint64_t grind(shard::Rank& rank, const Channel& channel, uint32_t n_bits);

}  // namespace gyre::circle
