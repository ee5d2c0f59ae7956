#pragma once

// Poseidon2 on the host, for the verifier, keys and the transcript.

#include <array>
#include <span>
#include <vector>

#include "gyre/math/quartic.hpp"

namespace gyre::swirl {

using Digest = std::array<BabyBear, 8>;
using SpongeState = std::array<BabyBear, 16>;

void permute(SpongeState& state);

// An overwriting sponge without padding: a short last block keeps the words that were there.
Digest hash_row(std::span<const BabyBear> values);
Digest hash_pair(const Digest& left, const Digest& right);

// The same for many at once, which is faster. The rows are equally long.
std::vector<Digest> hash_rows(std::span<const std::span<const BabyBear>> rows);
// Each digest of an even index is on the left of the next.
std::vector<Digest> hash_pairs(std::span<const Digest> children);

}  // namespace gyre::swirl
