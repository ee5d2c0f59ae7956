#pragma once

// An AIR's fixed columns as the prover takes them. A verifier without a key commits to them too, so
// this needs no runtime.

#include "gyre/protocol/state.hpp"
#include "gyre/swirl/prover/prover.hpp"

namespace gyre::swirl {

// Empty for a table without fixed columns.
PartSource fixed_source(const detail::AirState& air, const air::Table& table);

}  // namespace gyre::swirl
