#pragma once

// One Poseidon2 hash at a time, on the host: for the verifier, keys and the transcript.

#include <array>
#include <span>

#include "gyre/math/quartic.hpp"

namespace gyre::swirl {

using Digest = std::array<BabyBear, 8>;
using SpongeState = std::array<BabyBear, 16>;

void permute(SpongeState& state);

// An overwriting sponge without padding: a short last block keeps the words that were there.
Digest hash_row(std::span<const BabyBear> values);
Digest hash_pair(const Digest& left, const Digest& right);

}  // namespace gyre::swirl
