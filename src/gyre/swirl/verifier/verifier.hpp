#pragma once

// swirl/verifier/ checks a proof on the host. It evaluates the key's expressions as they are
// written, and shares no tape and no device code with the prover. stages.hpp lists its stages.

#include "gyre/base/rejection.hpp"
#include "gyre/swirl/format/files.hpp"
#include "gyre/swirl/key.hpp"
#include "gyre/swirl/proof.hpp"

namespace gyre::swirl {

// Throws a Rejection unless the proof establishes its claims under the key. The key is trusted,
// and has passed `require_valid`; judging its security and the claims is left to the caller.
void verify(const Key& key, const Proof& proof);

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
