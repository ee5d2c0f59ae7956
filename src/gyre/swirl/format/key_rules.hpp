#pragma once

#include "gyre/swirl/key.hpp"

namespace gyre::swirl {

inline constexpr uint32_t kMaxBusNumber = 65535;

// The columns that a part of a table fills once it is stacked by itself.
uint64_t stacked_width(const Params& params, uint64_t width, uint32_t log_rows);

// Throws kInvalidInput unless all that the prover and the verifier rely on holds: every index is
// in its range, operands come first, degrees are not understated, and the bounds on heights keep
// the lookups' counts from wrapping. It leaves the hash alone.
void require_valid(const Key& key);

}  // namespace gyre::swirl
