#pragma once

// circle/verifier/ checks a proof on the host. It evaluates the AIR as written, and shares no tape
// and no device code with the prover. `verify_proof` binds a proof to its statement, and then calls
// `verify_stark`, which is Stwo's own protocol.

#include <functional>

#include "gyre/circle/channel.hpp"
#include "gyre/circle/constraints.hpp"
#include "gyre/circle/format/proof.hpp"
#include "gyre/circle/layout.hpp"
#include "gyre/circle/security.hpp"

namespace gyre::circle {

// All that the verifier trusts. None of it comes from the proof.
struct Trusted {
  const air::Definition& air;  // It has passed `require_provable`.
  Digest air_digest;
  uint32_t min_security_bits;
  // The root of the fixed tree for the proof's heights and settings. It may be costly, so it is
  // asked for last, when all else has passed. It may throw a Rejection.
  std::function<Digest(const StarkLayout&)> fixed_root;
};

// Throws a Rejection unless the proof establishes the statement that it carries.
Security verify_proof(const Trusted& trusted, const Proof& proof);

// Stwo's `verify`, on a channel that has absorbed every root but the composition tree's. Throws a
// Rejection. The caller vouches for the layout, the claim and the root of the fixed tree.
void verify_stark(const StarkLayout& layout, const Claim& claim, const StarkProof& proof,
                  Channel& channel);

}  // namespace gyre::circle
