#pragma once

#include "gyre/hal/memory_pool.hpp"
#include "gyre/math/matrix_view.hpp"

namespace gyre {

// Owns uninitialised columns in a device's memory.
class Matrix {
 public:
  Matrix() = default;
  Matrix(MemoryPool& pool, size_t n_columns, uint32_t log_rows)
      : words_(pool, n_columns * stride_for(log_rows)),
        n_columns_(static_cast<uint32_t>(n_columns)),
        log_rows_(log_rows) {}

  MatrixView view() { return {words_.data(), stride_for(log_rows_), n_columns_, log_rows_}; }
  ConstMatrixView view() const {
    return {words_.data(), stride_for(log_rows_), n_columns_, log_rows_};
  }

 private:
  // The gap keeps a row's words out of one cache set, and lets a vector load pass a column's end.
  // Every column starts on a line of 128 bytes.
  static size_t stride_for(uint32_t log_rows) {
    constexpr size_t kLineWords = 32;
    return (size_t{1} << log_rows) / kLineWords * kLineWords + kLineWords;
  }

  Buffer<uint32_t> words_;
  uint32_t n_columns_ = 0;
  uint32_t log_rows_ = 0;
};

}  // namespace gyre
