#pragma once

// Hashes on the host, for verifiers, transcripts and tests.

#include <span>
#include <string>
#include <string_view>

#include "gyre/math/digest.hpp"
#include "gyre/math/field.hpp"

namespace gyre {

// `reduces` gives Stwo's Blake2s-M31.
Digest blake2s(std::string_view bytes, bool reduces = false);

// A Merkle tree's leaf, and a parent.
Digest hash_row(Hash hash, std::span<const M31> values);
Digest hash_pair(Hash hash, const Digest& left, const Digest& right);

// As a list in a sentence. The first is the default.
std::string hash_names();

// The words that its row hasher keeps between blocks.
size_t n_state_words(Hash hash);

// Whether the hash could have given this digest.
bool is_canonical(Hash hash, const Digest& digest);

// Of the digest's bytes, in order.
std::string to_hex(const Digest& digest);

namespace packed {

// One permutation for SWIRL's transcript, with its words across the lanes of a vector. A transcript
// has nothing to do beside it, so this is written for latency.
void permute_poseidon2(std::array<BabyBear, 16>& state);
// Independent ones, each in a lane of its own, which takes a fraction of the time.
void permute_poseidon2_each(std::span<std::array<BabyBear, 16>> states);

}  // namespace packed
}  // namespace gyre
