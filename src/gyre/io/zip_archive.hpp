#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "gyre/io/byte_source.hpp"

namespace gyre::io {

// A ZIP archive in memory, read by minizip. It borrows the bytes and the origin.
class ZipArchive {
 public:
  struct Entry {
    std::string name;
    uint64_t size_bytes = 0;
    uint64_t directory_offset = 0;
  };

  ZipArchive(std::string_view bytes, std::string_view origin);
  ZipArchive(const ZipArchive&) = delete;
  ZipArchive& operator=(const ZipArchive&) = delete;

  const std::vector<Entry>& entries() const { return entries_; }
  // Checks the entry's checksum.
  ByteSource::Block extract(size_t index) const;

  struct Cursor {
    std::string_view bytes;
    uint64_t position = 0;
  };

 private:
  void list_entries();
  void require(bool holds) const;

  Cursor cursor_;
  std::string_view origin_;
  std::unique_ptr<void, int (*)(void*)> archive_;
  std::vector<Entry> entries_;
};

}  // namespace gyre::io
