#pragma once

#include "gyre/hal/memory_pool.hpp"
#include "gyre/math/planes.hpp"

namespace gyre {

// The gap keeps a row's words out of one cache set, and lets a vector load pass a column's end.
// Every column starts on a line of 128 bytes.
inline size_t padded_stride(size_t n_rows) {
  constexpr size_t kLineWords = 32;
  return (n_rows / kLineWords + 1) * kLineWords;
}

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
  static size_t stride_for(uint32_t log_rows) { return padded_stride(size_t{1} << log_rows); }

  Buffer<uint32_t> words_;
  uint32_t n_columns_ = 0;
  uint32_t log_rows_ = 0;
};

// Owns an uninitialised vector in a device's memory.
class Planes {
 public:
  Planes() = default;
  Planes(MemoryPool& pool, size_t size, size_t n_planes = 4)
      : words_(pool, n_planes * padded_stride(size)), size_(size) {}

  size_t size() const { return size_; }
  PlanesView view() { return {words_.data(), padded_stride(size_), size_}; }
  ConstPlanesView view() const { return {words_.data(), padded_stride(size_), size_}; }

 private:
  Buffer<uint32_t> words_;
  size_t size_ = 0;
};

}  // namespace gyre
