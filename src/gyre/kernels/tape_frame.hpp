#pragma once

#include "gyre/math/matrix_view.hpp"
#include "gyre/math/row_order.hpp"

namespace gyre::kernels {

// The arguments that every piece of a tape takes, whether it is compiled or interpreted: see
// gpu/jit. A thread takes one row. Both kinds of piece pass values on through the slots, so they
// can be mixed.
struct TapeFrame {
  uint32_t first_row;
  uint32_t n_rows;
  uint32_t log_step;
  MatrixView slots;  // A column for each slot, and a row for each thread.
  MatrixView out;

  // The stored row that lies `offset` rows of the trace after that of thread `index`.
  GYRE_HD uint32_t row_at(Field field, uint32_t index, int32_t offset) const {
    const uint32_t row = first_row + index;
    return offset == 0 ? row : shift_row(field, row, out.log_rows, offset * (1 << log_step));
  }
};

}  // namespace gyre::kernels
