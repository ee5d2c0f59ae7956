#pragma once

#include "gyre/math/matrix_view.hpp"

namespace gyre {

// One pass of a row hasher over `n_columns` columns, for each row of `out`. Only the first block of
// 16 columns can hold shorter ones: those left over from earlier passes.
struct RowPass {
  const uint32_t* first_block[16];
  uint32_t log_gaps[16];        // How many levels each of those is lifted.
  const uint32_t* const* rest;  // The other columns.
  uint32_t n_columns;
  uint32_t log_spacing;  // Row i of the first block is element i·2^log_spacing.

  ConstMatrixView resumed;  // The states after the earlier passes, if there were any.
  uint32_t n_earlier_columns;

  bool is_last;  // Then `out` takes digests. Otherwise it takes states, and the blocks are full.
  bool reduces;
  MatrixView out;
};

}  // namespace gyre
