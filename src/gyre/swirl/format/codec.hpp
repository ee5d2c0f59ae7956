#pragma once

// OpenVM's own encodings: a key as the postcard bytes of its MultiStarkVerifyingKey, and a proof in
// its codec.

#include <string>
#include <string_view>

#include "gyre/swirl/key.hpp"
#include "gyre/swirl/proof.hpp"

namespace gyre::swirl {

// This number begins a proof, and the message that is hashed for a key.
inline constexpr uint32_t kCodecVersion = 3;

std::string encode(const Key& key);

// The parameters alone, as they begin a key.
std::string encode(const Params& params);
Params decode_params(std::string_view bytes);

// What `key.hash` has to be.
Digest hash_of(const Key& key);
// The same from the key's bytes, up to the hash.
Digest hash_of_contents(std::string_view bytes);

// Throws kInvalidInput for bytes that `encode` could not have written, for a key that breaks a
// rule of key_rules.hpp, and for a wrong hash.
Key decode_key(std::string_view bytes);

// The codec leaves out the lengths that follow from others, so the proof's lists must agree with
// one another, as those of the prover and of `decode_proof` do.
std::string encode(const Proof& proof);

// Throws kInvalidInput for bytes that `encode` could not have written. Whether the shape is the one
// that a key calls for is the verifier's business.
Proof decode_proof(std::string_view bytes);

}  // namespace gyre::swirl
