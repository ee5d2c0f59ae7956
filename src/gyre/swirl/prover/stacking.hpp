#pragma once

#include "gyre/swirl/proof.hpp"
#include "gyre/swirl/prover/context.hpp"

namespace gyre::swirl {

// Reduces the openings of the traces' columns at `point` to those of the stacked columns at the
// point that it returns. Both have a coordinate for a chunk's rows, and then one for each bit.
std::vector<Quartic> prove_stacking(Context& context, Point point, StackingProof& proof);

}  // namespace gyre::swirl
