#pragma once

#include "gyre/swirl/proof.hpp"
#include "gyre/swirl/prover/context.hpp"

namespace gyre::swirl {

struct GkrClaim {
  Quartic beta{};              // Its powers weigh a message's values.
  std::vector<Quartic> point;  // Where the leaves' multilinear extensions are claimed.
};

// Shows that the fractions of all interactions add up to zero.
GkrClaim prove_gkr(Context& context, GkrProof& proof);

}  // namespace gyre::swirl
