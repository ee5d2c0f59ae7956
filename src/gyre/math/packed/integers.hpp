#pragma once

#include <span>

#include "gyre/math/baby_bear.hpp"

namespace gyre::packed {

// BabyBear::integer for each value, a vector at a time.
void write_integers(std::span<const BabyBear> values, uint32_t* integers);

}  // namespace gyre::packed
