#pragma once

// Open files: their descriptors, and reading a large one that another process may be changing.

#include <sys/stat.h>

#include <atomic>
#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "gyre/base/utility.hpp"

namespace gyre::io {

// Throws "cannot <verb> <path>: <what the system calls the error>".
[[noreturn]] void fail_system(std::string_view verb, const std::filesystem::path& path,
                              int error_number);

// Owns a POSIX file descriptor. Its errors name `path`, which need not be the file that is open.
class Descriptor : public Immovable {
 public:
  // Takes the result of a call such as open(2), and reports errno if that failed.
  Descriptor(int number, std::string_view verb, const std::filesystem::path& path);
  ~Descriptor();

  static Descriptor for_reading(const std::filesystem::path& path);

  int number() const { return number_; }
  const std::filesystem::path& path() const { return path_; }
  struct stat status() const;
  // Nothing for a pipe or a device.
  std::optional<size_t> size_bytes() const;
  std::string read_all(size_t max_bytes) const;
  void write_all(std::string_view bytes) const;

 private:
  int number_;
  std::filesystem::path path_;
};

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

  // As above, but it allocates the buffer, and reads on all cores.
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
