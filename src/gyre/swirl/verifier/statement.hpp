#pragma once

#include "gyre/swirl/format/files.hpp"

namespace gyre::swirl {

// All that the verifier trusts. None of it comes from the proof.
struct Trusted {
  const air::Definition& air;
  gyre::Digest air_digest;
  const Key& key;  // It is the AIR's own, or has passed `require_agreement`.
  uint32_t min_security_bits;
};

// Throws a Rejection unless the proof establishes the statement that the file carries. To what
// `verify` checks, this adds all that an AIR says and OpenVM's key cannot.
void verify_proof_file(const Trusted& trusted, const ProofFile& file);

}  // namespace gyre::swirl
