#pragma once

// The heights of an AIR's whole traces, from the sizes of those that were given.

#include "gyre/air/heights.hpp"
#include "gyre/protocol/proof_system.hpp"

namespace gyre::protocol {

// Unless it needs traces, a table whose height the AIR gives is present without one.
air::Heights whole_heights(const AirState& air, const Traces& traces, bool needs_traces);

}  // namespace gyre::protocol
