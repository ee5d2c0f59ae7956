#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>

#include "gyre/base/fail.hpp"

namespace gyre::simulator {

// A private, empty folder. It leaves the working directory alone, so any thread may have one.
class TemporaryFolder {
 public:
  TemporaryFolder() {
    if (::mkdtemp(path_.data()) == nullptr) fail(ErrorCode::kInternal, "cannot create {}", path_);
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

}  // namespace gyre::simulator
