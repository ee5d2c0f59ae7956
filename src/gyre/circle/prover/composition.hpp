#pragma once

#include "gyre/circle/prover/plan.hpp"

namespace gyre::circle {

// The composition polynomial, cut in the middle of its coefficients: the extensions of the lower
// half's four coordinates, then of the upper half's.
shard::TableList extend_composition(shard::Rank& rank, const Plan& plan, const Claim& claim,
                                    const TreeColumns& extensions, const QM31& coefficient);

}  // namespace gyre::circle
