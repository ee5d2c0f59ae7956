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

// Borrowed runs of `length` words on a grid: run (i, j) starts at i·strides[0] + j·strides[1].
template <class Word>
struct RegionOf {
  Word* data;
  size_t length;
  size_t counts[2];
  size_t strides[2];

  GYRE_HD static RegionOf of(MatrixViewOf<Word> matrix) {
    return {matrix.data, matrix.n_rows(), {1, matrix.n_columns}, {0, matrix.stride}};
  }

  // To a read-only region.
  template <class ConstWord>
  GYRE_HD operator RegionOf<ConstWord>() const {
    return {data, length, {counts[0], counts[1]}, {strides[0], strides[1]}};
  }

  GYRE_HD size_t n_words() const { return length * counts[0] * counts[1]; }
  GYRE_HD Word* run(size_t i, size_t j) const { return data + i * strides[0] + j * strides[1]; }

  // A region of the same shape at `words`, without gaps between its runs.
  GYRE_HD RegionOf<uint32_t> packed_at(uint32_t* words) const {
    return {words, length, {counts[0], counts[1]}, {length, length * counts[0]}};
  }
};

using Region = RegionOf<uint32_t>;
using ConstRegion = RegionOf<const uint32_t>;

// Both regions have the same length and counts. Only their strides may differ.
struct RegionCopy {
  ConstRegion from;
  Region to;
};

}  // namespace gyre
