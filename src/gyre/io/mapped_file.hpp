#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace gyre::io {

// A file's bytes without a copy. A pipe, which cannot be mapped, is read into memory instead.
class MappedFile {
 public:
  explicit MappedFile(const std::filesystem::path& path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  std::string_view bytes() const { return bytes_; }

 private:
  void* mapping_ = nullptr;
  std::string copy_;
  std::string_view bytes_;
};

}  // namespace gyre::io
