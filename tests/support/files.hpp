#pragma once

// For tests of code that reads or writes files.

#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "gyre/io/table_file.hpp"

namespace gyre::io {

inline constexpr uint32_t kTestModulus = 2147483647;

// A private, empty folder that is removed with its contents. Any thread may have one.
class TemporaryFolder {
 public:
  TemporaryFolder() {
    if (::mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot create " + path_);
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  std::filesystem::path path() const { return path_; }

 private:
  std::string path_ = std::filesystem::temp_directory_path() / "gyre-test-XXXXXX";
};

// A temporary folder that is the working directory while it lives, so that messages hold short,
// known paths.
class ScratchFolder : TemporaryFolder {
 public:
  ScratchFolder() { std::filesystem::current_path(path()); }
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::current_path(previous_, ignored);
  }

 private:
  std::filesystem::path previous_ = std::filesystem::current_path();
};

inline void save(const std::filesystem::path& path, std::string_view contents) {
  if (path.has_parent_path()) std::filesystem::create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary) << contents;
}

using Columns = std::vector<std::vector<uint32_t>>;

inline Columns columns_of(const HostTable& table) {
  Columns columns;
  for (size_t i = 0; i < table.n_columns(); ++i) {
    columns.emplace_back(table.column(i).begin(), table.column(i).end());
  }
  return columns;
}

inline std::string utf16(std::u16string_view text, bool is_big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(is_big_endian ? unit >> 8 : unit);
    bytes += static_cast<char>(is_big_endian ? unit : unit >> 8);
  }
  return bytes;
}

}  // namespace gyre::io
