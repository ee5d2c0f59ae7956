#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "gyre/io/byte_source.hpp"

struct zip;

namespace gyre::io {

// A ZIP archive in memory, read by libzip. It borrows the bytes and the origin.
class ZipArchive {
 public:
  struct Entry {
    std::string name;
    uint64_t size_bytes = 0;
  };

  ZipArchive(std::string_view bytes, std::string_view origin);

  const std::vector<Entry>& entries() const { return entries_; }
  // Checks the entry's checksum.
  ByteSource::Block extract(size_t index) const;

 private:
  void list_entries(size_t archive_bytes);
  void require(bool holds) const;

  std::string_view origin_;
  std::unique_ptr<::zip, void (*)(::zip*)> archive_;
  std::vector<Entry> entries_;
};

}  // namespace gyre::io
