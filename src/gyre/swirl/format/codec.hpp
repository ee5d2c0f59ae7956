#pragma once

// OpenVM's own encodings: a key as the postcard bytes of its MultiStarkVerifyingKey, and a proof in
// its codec.

#include <string>
#include <string_view>
#include <vector>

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
// rule of `require_valid`, and for a wrong hash.
Key decode_key(std::string_view bytes);

// The codec leaves out the lengths that follow from others, so the proof's lists must agree with
// one another, as those of the prover and of `decode_proof` do.
// It goes on from `start`, which may hold a file's own header.
std::string encode(const Proof& proof, std::string start = {});
// An empty string whose pages are ready for about this proof's encoding. Touching them takes longer
// than encoding does, so a prover does it early, from the sizes of the openings alone.
std::string room_for(const Proof& proof);

// Throws kInvalidInput for bytes that `encode` could not have written. Whether the shape is the one
// that a key calls for is the verifier's business.
Proof decode_proof(std::string_view bytes);

// What makes a key valid. Its bounds on heights must keep each bus's weighted count below the
// modulus, and the number of fractions below the one that the security of lookups is worked out
// for.

inline constexpr uint32_t kMaxBusNumber = 65535;

// The columns that a part of a table fills once it is stacked by itself.
uint64_t stacked_width(const Params& params, uint64_t width, uint32_t log_rows);

// Throws kInvalidInput unless all that the prover and the verifier rely on holds: every index is
// in its range, operands come first, degrees are not understated, and the bounds on heights keep
// the lookups' counts from wrapping. It leaves the hash alone.
void require_valid(const Key& key);

// The bounds that a key's tables need, without the ones that others imply, and in upstream's order.
std::vector<HeightBound> make_height_bounds(const Key& key);

}  // namespace gyre::swirl
