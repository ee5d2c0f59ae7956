#pragma once

#include "gyre/base/rejection.hpp"
#include "gyre/swirl/key.hpp"
#include "gyre/swirl/proof.hpp"

namespace gyre::swirl {

// Throws a Rejection unless the proof establishes its claims under the key. The key is trusted,
// and has passed `require_valid`; judging its security and the claims is left to the caller.
void verify(const Key& key, const Proof& proof);

}  // namespace gyre::swirl
