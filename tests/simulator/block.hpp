#pragma once

#include <cstdint>
#include <string>

namespace gyre::simulator {

// A kernel as the host compiler builds it: see GYRE_ENTRY in kernels/kernel.hpp.
struct HostKernel {
  std::string name;
  void (*entry)(const void* args) = nullptr;
  uint32_t most_shared_bytes = 0;
};

struct Grid {
  uint32_t n_blocks = 0;
  uint32_t n_threads = 0;  // Whole warps.
  uint32_t shared_bytes = 0;
};

// Runs one thread at a time, each as far as its barriers let it. The order of blocks, warps and
// lanes depends on `seed`, and differs from block to block, so that a missing barrier shows.
void run_blocks(const HostKernel& kernel, const Grid& grid, const void* args, uint32_t seed);

}  // namespace gyre::simulator
