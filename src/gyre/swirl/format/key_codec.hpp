#pragma once

// A key as the postcard bytes of OpenVM's MultiStarkVerifyingKey.

#include <string>
#include <string_view>

#include "gyre/swirl/key.hpp"

namespace gyre::swirl {

// Of OpenVM's proofs and keys. It opens a proof, and what is hashed of a key.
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

}  // namespace gyre::swirl
