#pragma once

#include <sys/stat.h>

#include <optional>

#include "gyre/io/descriptor.hpp"

namespace gyre::io {

// Tells whether all that was read from an open file comes from one version of it. Make it before
// the first read. Renaming another file over this one is no change, since the open one stays whole.
class FileVersion {
 public:
  explicit FileVersion(const Descriptor& file);

  // Throws if the file has been written to since. A pipe or a device never has.
  void require_current() const;

 private:
  const Descriptor& file_;
  struct stat status_;
  std::optional<size_t> checksum_;  // Only of a file that is open for writing.
};

}  // namespace gyre::io
