#pragma once

// How both backends share out a prefix sum that goes down the rows in execution order, over a
// column that lies in stored order.
//
// Execution order is cut into equal *runs*, and each thread or vector lane adds up one. The rows at
// one position of all the runs are every other row of one block of stored order. So lane k takes
// the run whose number is k with its bits reversed, and neighbouring lanes then touch neighbouring
// memory.

#include "gyre/math/row_order.hpp"

namespace gyre {

struct RunningSumShape {
  uint32_t log_rows;
  uint32_t log_runs;  // Below log_rows.

  GYRE_HD uint32_t run_length() const { return 1U << (log_rows - log_runs); }
  GYRE_HD uint32_t run_of(uint32_t lane) const { return reverse_bits(lane, log_runs); }

  // Reordering is linear over bits, so the stored row at a position of a run is the xor of the
  // run's first stored row and the position's `flips`.
  GYRE_HD uint32_t flips(uint32_t position) const { return reorder_row(position, log_rows); }
  GYRE_HD static uint32_t row(uint32_t lane, uint32_t flips) { return lane << 1 ^ flips; }
};

}  // namespace gyre
