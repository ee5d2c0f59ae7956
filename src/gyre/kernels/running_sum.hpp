#pragma once

// Ops::running_sum in three launches: add up each run, scan those sums, and go down each run again.

#include "gyre/kernels/descriptor.hpp"
#include "gyre/math/matrix_view.hpp"
#include "gyre/math/running_sum.hpp"

namespace gyre::kernels {

struct RunningSumArgs {
  MatrixView values;
  RunningSumShape shape;
  MatrixView run_sums;  // By run: its sum, and after the scan the sum before it.
  uint32_t* total;      // Four words, written by the scan.
};

// A thread for each run of each coordinate.
inline constexpr Kernel<RunningSumArgs> kSumRuns{"gyre_running_sum_totals"};
inline constexpr Kernel<RunningSumArgs> kFinishRuns{"gyre_running_sum_finish"};
// A block for each coordinate.
inline constexpr Kernel<RunningSumArgs> kScanRuns{"gyre_running_sum_scan", 1024, 1024 * 4};

}  // namespace gyre::kernels
