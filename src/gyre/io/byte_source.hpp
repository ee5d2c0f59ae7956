#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <string_view>

#include "gyre/io/descriptor.hpp"

namespace gyre::io {

// Bytes in memory, or those of a regular file, which are read on demand. A file is never mapped,
// since a mapping kills the process with SIGBUS if someone truncates the file.
class ByteSource {
 public:
  explicit ByteSource(std::string_view bytes) : memory_(bytes.data()), size_(bytes.size()) {}
  ByteSource(const Descriptor& file, size_t size_bytes) : file_(&file), size_(size_bytes) {}

  size_t size() const { return size_; }

  // The bytes from `offset` on: in place, or else in `buffer`, which has room for `n_bytes`. It
  // does not throw, so that it can run in parallel loops: what cannot be read is zero.
  const char* fetch(size_t offset, size_t n_bytes, char* buffer) const;

  // The same for bytes that may be many, on all cores.
  struct Block {
    std::string_view bytes;
    std::unique_ptr<char[]> owner;
  };
  Block fetch(size_t offset, size_t n_bytes) const;

  // Throws if any byte that was fetched could not be read.
  void require_complete() const;

 private:
  const char* memory_ = nullptr;
  const Descriptor* file_ = nullptr;
  size_t size_;
  mutable std::atomic<int> error_number_ = 0;
};

}  // namespace gyre::io
