#pragma once

#include "gyre/swirl/proof.hpp"
#include "gyre/swirl/prover/context.hpp"

namespace gyre::swirl {

// Opens every stacked column at the stacking reduction's point.
void prove_whir(Context& context, Point point, WhirProof& proof);

}  // namespace gyre::swirl
