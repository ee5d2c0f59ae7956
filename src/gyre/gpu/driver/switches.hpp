#pragma once

namespace gyre::gpu {

// What the environment lets Gyre use of CUDA. Each variable is "on", which is the default, or
// "off".
struct Switches {
  bool peer_access = true;   // GYRE_PEER_ACCESS.
  bool memory_pools = true;  // GYRE_MEMORY_POOLS.

  // Throws kInvalidInput for any other value.
  static Switches from_environment();
};

inline constexpr const char* kPeerAccessIsOff = "GYRE_PEER_ACCESS is off";

}  // namespace gyre::gpu
