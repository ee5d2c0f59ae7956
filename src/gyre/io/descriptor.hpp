#pragma once

#include <sys/stat.h>

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace gyre::io {

// Throws "cannot <verb> <path>: <what the system calls the error>".
[[noreturn]] void fail_system(std::string_view verb, const std::filesystem::path& path,
                              int error_number);

// Owns a POSIX file descriptor. Its errors name `path`, which need not be the file that is open.
class Descriptor {
 public:
  // Takes the result of a call such as open(2), and reports errno if that failed.
  Descriptor(int number, std::string_view verb, const std::filesystem::path& path);
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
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

}  // namespace gyre::io
