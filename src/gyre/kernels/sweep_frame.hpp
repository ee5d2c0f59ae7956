#pragma once

// The argument of a sweep's generated kernels: see sweep.hpp.

#include "gyre/math/sweep_step.hpp"

namespace gyre::kernels {

inline constexpr uint32_t kSweepThreads = 128;
// The rows from one checkpoint to the next, and the threads of a scout's block.
inline constexpr uint32_t kSegmentRows = 32;
// A scout reads its other cells straight from memory.
inline constexpr uint32_t kMostStagedCells = 64;

struct SweepFrame {
  const sweep::Array* arrays;
  uint32_t height;
  uint32_t first_row;
  uint32_t n_rows;
  uint32_t segments_in_run;
  uint32_t* checkpoints;  // For each segment, the registers before its first row. It may be null.
};

}  // namespace gyre::kernels
