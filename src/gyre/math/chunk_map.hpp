#pragma once

#include "gyre/math/matrix_view.hpp"

namespace gyre {

// Multiplies a matrix by each *chunk* of some columns: an aligned run of rows, which are the values
// of a polynomial on a small subgroup. By the choice of matrix that interpolates them, extends them
// to cosets or evaluates them at a point.
struct ChunkMap {
  ConstMatrixView in;
  bool is_next;  // Reads each column one row on, wrapping around.
  size_t first_chunk;
  uint32_t log_chunks;
  uint32_t n_outputs;  // The first rows of the matrix.

  uint32_t* out;
  size_t column_stride;
  size_t output_stride;
  size_t chunk_stride;  // 1, or the chunk's size with an output stride of 1.
};

}  // namespace gyre
