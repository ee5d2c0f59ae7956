#pragma once

// The arguments of the operations in SWIRL's sumchecks, in a form that a kernel can take.

#include "gyre/math/matrix_view.hpp"
#include "gyre/math/planes.hpp"

namespace gyre {

// Multiplies a matrix by each *chunk* of some columns. A chunk is an aligned run of rows, and holds
// the values of a polynomial on a small subgroup. Depending on the matrix, this interpolates the
// chunks, extends them to cosets or evaluates them at a point.
struct ChunkMap {
  ConstMatrixView in;
  bool is_next;  // Reads each column one row on, wrapping around.
  size_t first_chunk;
  uint32_t log_chunks;
  uint32_t n_outputs;  // How many of the matrix's rows are used, from the first.

  uint32_t* out;
  size_t column_stride;
  size_t output_stride;
  size_t chunk_stride;  // 1, or the chunk's size with an output stride of 1.
};

// Where the inputs of a sumcheck's round come from.
enum class RowForm {
  // Base-field values at each point: input c of row x at point p is at
  // c · column_stride + p · step + x. The step is a multiple of 4.
  kAtPoints,
  // Quartic values, each row being the line through a pair. Plane k of input c is at
  // c · column_stride + k · step + 2x, and the points are 0, 2, 3, ...
  kOnLines,
};

// The line through a pair at 0 and 1, at the index-th of the points 0, 2, 3, ...
template <class T>
GYRE_HD T line_at_point(const T& zero, const T& one, size_t index) {
  if (index == 0) return zero;
  const T slope = one - zero;
  T value = one + slope;
  GYRE_KEEP_ROLLED
  for (size_t i = 1; i < index; ++i) value = value + slope;
  return value;
}

// For each point p, adds Σ row weight · output weight · output, over the rows and a tape's outputs,
// to total number `first_total` + p. The pointers are to the device's memory.
struct RowSum {
  const uint32_t* uniforms;
  const Multiplier* output_weights;
  const uint32_t* inputs;
  size_t column_stride;  // Below 2^32.
  size_t step;
  ConstPlanesView row_weights;  // A power of two of them.
  uint32_t n_points;
  uint32_t first_total;
};

}  // namespace gyre
