#pragma once

// Whether a proof hides its traces. An AIR's are secret unless it or the caller says otherwise.

#include "gyre/protocol/proof_system.hpp"

namespace gyre::protocol {

// A key decides, if there is one.
bool is_hiding(const AirState& air, const ProveOptions& options);

// Refuses to prove if that would give secret traces away, or go against the caller's word.
void require_secrets_kept(const AirState& air, const ProveOptions& options);

}  // namespace gyre::protocol
