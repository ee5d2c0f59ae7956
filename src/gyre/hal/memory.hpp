#pragma once

// A device's memory: the pool that it comes from, and the values that own it.

#include <cstddef>
#include <span>
#include <utility>

#include "gyre/base/utility.hpp"
#include "gyre/hal/memory_use.hpp"
#include "gyre/math/matrix_view.hpp"
#include "gyre/math/planes.hpp"

namespace gyre {

// A device's memory, with statistics and a budget on top of a backend's allocator. Both calls take
// effect in the order of the device's work, so a buffer may be freed while queued work still uses
// it.
class MemoryPool : public Polymorphic {
 public:
  explicit MemoryPool(size_t budget_bytes) : budget_bytes_(budget_bytes) {}

  // Uninitialised, and aligned for any vector access.
  void* allocate(size_t bytes);
  void release(void* memory, size_t bytes) noexcept;

  // Gives memory that is pooled but unused back to the system.
  virtual void trim() = 0;

  // For a pool that pages memory in as it is used: lets go of those pages, and keeps the contents.
  virtual void page_out() {}

  size_t budget_bytes() const { return budget_bytes_; }
  const MemoryStats& stats() const { return stats_; }
  void restart_peak() { stats_.peak_bytes = stats_.live_bytes; }

 private:
  virtual void* take(size_t bytes) = 0;
  virtual void give_back(void* memory, size_t bytes) noexcept = 0;

  size_t budget_bytes_;
  MemoryStats stats_;
};

// Owns `size` elements of a device's memory. The pool must outlive it.
template <class T>
class Buffer {
 public:
  Buffer() = default;
  Buffer(MemoryPool& pool, size_t size)
      : pool_(&pool),
        data_(size == 0 ? nullptr : static_cast<T*>(pool.allocate(size * kElementBytes))),
        size_(size) {}
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    Buffer(std::move(other)).swap(*this);
    return *this;
  }
  ~Buffer() {
    if (data_ != nullptr) pool_->release(data_, size_ * kElementBytes);
  }

  // Only the device may dereference it.
  T* data() const { return data_; }
  size_t size() const { return size_; }

 private:
  static constexpr size_t kElementBytes = sizeof(T);  // NOLINT(bugprone-sizeof-expression)

  void swap(Buffer& other) noexcept {
    std::swap(pool_, other.pool_);
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
  }

  MemoryPool* pool_ = nullptr;
  T* data_ = nullptr;
  size_t size_ = 0;
};

// The words from one column's start to the next's. The gap between columns keeps a row's words out
// of one cache set, and lets a vector load pass a column's end. Every column starts on a line of
// 128 bytes.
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

// Copies between regions of host memory, on all of the caller's cores.
void copy_on_host(std::span<const RegionCopy> copies);

}  // namespace gyre
