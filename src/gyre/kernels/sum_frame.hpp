#pragma once

#include "gyre/math/row_sum.hpp"

namespace gyre::kernels {

// What a compiled sum at points is given. A warp takes 32 · n_turns rows at one point.
struct SumFrame {
  RowSum rows;
  uint32_t n_turns;
  uint64_t* totals;
};

}  // namespace gyre::kernels
