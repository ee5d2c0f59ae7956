#pragma once

// A summed tape in the form that kernels/row_sums.hpp interprets.

#include <vector>

#include "gyre/air/tape/tape.hpp"
#include "gyre/kernels/row_sums.hpp"

namespace gyre::gpu {

struct SumSteps {
  std::vector<kernels::SumStep> steps;
  uint32_t n_slots = 0;  // Those that the steps write.
  // The two bounds of the whole, and then those of the segments that it can be cut into.
  std::vector<uint32_t> bounds;

  explicit SumSteps(const tape::Tape& tape);
};

}  // namespace gyre::gpu
