#pragma once

// What makes a key valid. Its bounds on heights must keep each bus's weighted count below the
// modulus, and the number of fractions below the one that the security of lookups is worked out
// for.

#include <vector>

#include "gyre/swirl/key.hpp"

namespace gyre::swirl {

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
