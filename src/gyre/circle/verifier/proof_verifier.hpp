#pragma once

#include <functional>

#include "gyre/circle/layout.hpp"
#include "gyre/circle/format/proof.hpp"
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

}  // namespace gyre::circle
