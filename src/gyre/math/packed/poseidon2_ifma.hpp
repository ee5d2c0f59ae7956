#pragma once

// One Poseidon2 permutation with the least delay, for a transcript's long chain of them. It needs
// AVX-512's products of 52 bits, which Highway does not offer.

#include <array>

#include "gyre/math/baby_bear.hpp"

namespace gyre::packed {

// Returns false, and does nothing, on a processor that lacks them.
bool try_permute_with_ifma(std::array<BabyBear, 16>& state);

}  // namespace gyre::packed
