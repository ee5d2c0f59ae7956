#pragma once

// A proof in OpenVM's codec.

#include <string>
#include <string_view>

#include "gyre/swirl/proof.hpp"

namespace gyre::swirl {

// The codec leaves out the lengths that follow from others, so the proof's lists must agree with
// one another, as those of the prover and of `decode_proof` do.
std::string encode(const Proof& proof);

// Throws kInvalidInput for bytes that `encode` could not have written. Whether the shape is the one
// that a key calls for is the verifier's business.
Proof decode_proof(std::string_view bytes);

}  // namespace gyre::swirl
