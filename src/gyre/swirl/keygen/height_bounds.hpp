#pragma once

// The bounds on heights that keep each bus's weighted count below the modulus, and the number of
// fractions below the one that the security of lookups is worked out for.

#include <vector>

#include "gyre/swirl/key.hpp"

namespace gyre::swirl {

// Those of a key's tables, without the ones that others imply, and in upstream's order.
std::vector<HeightBound> make_height_bounds(const Key& key);

// Whether each bound that the tables need is implied by one of the key's own.
bool has_enough_height_bounds(const Key& key);

}  // namespace gyre::swirl
