#pragma once

// CUDA source for sweeps. Like a piece's, it is made of numbers alone, and suits any height.

#include <string>

#include "gyre/air/compute/sweep.hpp"

namespace gyre::gpu {

// The kernels of kernels/sweep.hpp. Each is called kPieceEntry.
enum class SweepKernel : uint8_t { kRows, kRuns, kScout };

std::string sweep_source(const air::Sweep& sweep, SweepKernel kernel);

}  // namespace gyre::gpu
