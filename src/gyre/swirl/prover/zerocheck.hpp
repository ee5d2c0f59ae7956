#pragma once

#include "gyre/swirl/prover/gkr.hpp"

namespace gyre::swirl {

// One sumcheck for all constraints and for the leaves' claims. Returns the point of its openings:
// the univariate round's challenge, and then the others'.
std::vector<Quartic> prove_zerocheck(Context& context, GkrClaim claim, ZerocheckProof& proof);

}  // namespace gyre::swirl
