#pragma once

// circle/prover/ is one rank's work on a Circle proof. It keeps the transcript, and reaches its
// device only through shard/. A proof first commits to its trees, and then ends with this file's
// part, which is Stwo's `prove` for any trees and components: the composition polynomial and the
// out-of-domain quotients (quotients.hpp), FRI (fri_prover.hpp), grinding and the openings.
//
//   extension    A column's low-degree extension. The prover keeps these, and no coefficients.
//   graph        A component's expressions: see expression_graph.hpp.
//   row program  A graph, lowered to a tape and prepared for a device: see row_program.hpp.

#include <optional>
#include <string>

#include "gyre/circle/channel.hpp"
#include "gyre/circle/format/stark_proof.hpp"
#include "gyre/circle/prover/row_program.hpp"

namespace gyre::circle {

// The channel has absorbed the trees' roots, and then given the constraints' `coefficient`. The
// components' programs are their constraints. `paths` may be null. Throws kUnsatisfied.
StarkProof prove_components(shard::Rank& rank, const TreeLayout& layout,
                            std::vector<const Commitment*> trees,
                            std::span<const BoundComponent> components, const QM31& coefficient,
                            Channel& channel, OpenedPaths* paths = nullptr);

// The nonce that Stwo's SimdBackend finds.
uint64_t grind(shard::Rank& rank, const Channel& channel, uint32_t n_bits);

// Says which constraint is the first to be broken on the first row that breaks any, and what it
// read there. The component's program is its constraints, and `coefficient` is random.
std::optional<std::string> find_broken_constraint(shard::Rank& rank,
                                                  const BoundComponent& component,
                                                  const TreeColumns& extensions,
                                                  uint32_t log_blowup, const QM31& coefficient);

}  // namespace gyre::circle
