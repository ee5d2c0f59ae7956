#pragma once

#include "gyre/math/qm31.hpp"

namespace gyre {

// Borrowed columns of 2^log_rows words each, `stride` words apart, in some device's memory.
// Elements of QM31 take four neighbouring columns, and digests eight.
template <class Word>
struct MatrixViewOf {
  Word* data;
  size_t stride;
  uint32_t n_columns;
  uint32_t log_rows;

  // To a read-only view.
  template <class ConstWord>
  GYRE_HD operator MatrixViewOf<ConstWord>() const {
    return {data, stride, n_columns, log_rows};
  }

  GYRE_HD size_t n_rows() const { return size_t{1} << log_rows; }
  GYRE_HD Word* column(size_t index) const { return data + index * stride; }

  GYRE_HD MatrixViewOf columns(size_t first, size_t count) const {
    return {column(first), stride, static_cast<uint32_t>(count), log_rows};
  }

  // The index-th block of 2^log_block rows.
  GYRE_HD MatrixViewOf block(uint32_t log_block, size_t index) const {
    return {data + (index << log_block), stride, n_columns, log_block};
  }
};

using MatrixView = MatrixViewOf<uint32_t>;
using ConstMatrixView = MatrixViewOf<const uint32_t>;

// `count` words, `stride` apart: a row of a matrix.
struct WordRun {
  const uint32_t* first;
  size_t stride;
  uint32_t count;
};

}  // namespace gyre
