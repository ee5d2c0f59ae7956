#pragma once

#include <array>

#include "gyre/math/baby_bear.hpp"

namespace gyre::packed {

// One permutation, with its words across the lanes. A transcript has nothing to do beside it, so
// this is written for latency.
void permute_poseidon2(std::array<BabyBear, 16>& state);

}  // namespace gyre::packed
