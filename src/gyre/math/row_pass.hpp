#pragma once

#include "gyre/math/matrix_view.hpp"

namespace gyre {

// One pass of a row hasher (see hashers.hpp) over `n_columns` columns, for each row of `out`. A
// Merkle leaf over columns of several heights takes a pass for each height, and a pass absorbs
// whole blocks of 16 columns. So only its first block can hold shorter columns: those that earlier
// passes left over.
struct RowPass {
  const uint32_t* first_block[16];
  uint32_t log_gaps[16];        // How many levels each of those is lifted.
  const uint32_t* const* rest;  // The other columns.
  uint32_t n_columns;
  uint32_t log_spacing;  // Row i of the first block is element i·2^log_spacing.

  ConstMatrixView resumed;  // The states after the earlier passes, if there were any.
  uint32_t n_earlier_columns;

  // The last pass writes digests to `out`. The others write states, and have only full blocks.
  bool is_last;
  bool reduces;  // As HashTraits::reduces.
  MatrixView out;
};

}  // namespace gyre
