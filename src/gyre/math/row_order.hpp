#pragma once

// Users think in *execution* order, and traces over BabyBear stay in it. Columns of M31 are
// *stored* in Stwo's bit-reversed circle-domain order, in which the two rows of every butterfly and
// fold are a power of two apart.
//
// The backends, whose indices are lanes and addresses, use the functions on bare integers. The code
// above them holds an ExecutionRow or a StoredRow, so that it cannot pass one for the other.

#include "gyre/math/field.hpp"

namespace gyre {

GYRE_HD uint32_t reverse_bits(uint32_t x, uint32_t n_bits) {
#ifdef __CUDA_ARCH__
  x = __brev(x);
#else
  x = __builtin_bswap32(x);
  x = (x & 0x0f0f0f0fU) << 4 | (x >> 4 & 0x0f0f0f0fU);
  x = (x & 0x33333333U) << 2 | (x >> 2 & 0x33333333U);
  x = (x & 0x55555555U) << 1 | (x >> 1 & 0x55555555U);
#endif
  return x >> 1 >> (31 - n_bits);
}

// Maps a row's index in either order to its index in the other: the map is its own inverse.
// Odd rows are the conjugates of even ones, so they run backwards.
GYRE_HD uint32_t reorder_row(uint32_t row, uint32_t log_rows) {
  const uint32_t odd = row & 1;
  return reverse_bits((row >> 1) ^ (0 - odd), log_rows - 1) << 1 | odd;
}

// The stored row that lies `steps` further on in execution order, wrapping around.
GYRE_HD uint32_t shift_row(uint32_t row, uint32_t log_rows, int32_t steps) {
  return reorder_row(reorder_row(row, log_rows) + static_cast<uint32_t>(steps), log_rows);
}

GYRE_HD uint32_t shift_row(Field field, uint32_t row, uint32_t log_rows, int32_t steps) {
  if (field == Field::kM31) return shift_row(row, log_rows, steps);
  return (row + static_cast<uint32_t>(steps)) & ((1U << log_rows) - 1);
}

// The row that a column `log_gap` levels shorter supplies to stored row `row`: the image of the
// row's point under as many doublings.
GYRE_HD uint32_t lifted_row(uint32_t row, uint32_t log_gap) {
  return (row >> log_gap & ~1U) | (row & 1);
}

struct ExecutionRow {
  uint32_t index;
};

struct StoredRow {
  uint32_t index;
};

GYRE_HD StoredRow to_stored(ExecutionRow row, uint32_t log_rows) {
  return {reorder_row(row.index, log_rows)};
}

GYRE_HD ExecutionRow to_execution(StoredRow row, uint32_t log_rows) {
  return {reorder_row(row.index, log_rows)};
}

GYRE_HD StoredRow shift_row(StoredRow row, uint32_t log_rows, int32_t steps) {
  return {shift_row(row.index, log_rows, steps)};
}

GYRE_HD StoredRow lifted_row(StoredRow row, uint32_t log_gap) {
  return {lifted_row(row.index, log_gap)};
}

}  // namespace gyre
