#pragma once

#include <cstddef>

namespace gyre {

struct MemoryStats {
  size_t live_bytes = 0;
  size_t peak_bytes = 0;  // Since the latest proof began.
  size_t n_allocations = 0;
};

// How a proof trades time for memory. Its bytes are the same in every tier.
enum class MemoryTier {
  kResident,    // Everything stays on the device.
  kRecomputed,  // Extensions and the lowest layers of trees are made again when they are needed.
  kSpilled,     // Tall tables lie off the device: in pinned memory, or for the CPU in a file.
};

}  // namespace gyre
