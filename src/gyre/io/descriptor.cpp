#include "gyre/io/descriptor.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/io/file.hpp"

namespace gyre::io {
namespace {

[[noreturn]] void fail_too_large(const std::filesystem::path& path, size_t max_bytes) {
  constexpr size_t kMebibyte = size_t{1} << 20;
  const bool is_round = max_bytes > 0 && max_bytes % kMebibyte == 0;
  fail_input("{} is larger than the limit of {}", display(path),
             is_round ? fmt::format("{} MiB", max_bytes / kMebibyte) : counted(max_bytes, "byte"));
}

}  // namespace

void fail_system(std::string_view verb, const std::filesystem::path& path, int error_number) {
  fail_input("cannot {} {}: {}", verb, display(path),
             std::generic_category().message(error_number));
}

Descriptor::Descriptor(int number, std::string_view verb, const std::filesystem::path& path)
    : number_(number) {
  if (number < 0) fail_system(verb, path, errno);
  path_ = path;  // Only now, since allocating may change errno.
}

Descriptor::~Descriptor() { ::close(number_); }

Descriptor Descriptor::for_reading(const std::filesystem::path& path) {
  return {::open(path.c_str(), O_RDONLY | O_CLOEXEC), "read", path};
}

struct stat Descriptor::status() const {
  struct stat status {};
  if (::fstat(number_, &status) != 0) fail_system("read", path_, errno);
  return status;
}

std::optional<size_t> Descriptor::size_bytes() const {
  const struct stat file = status();
  if (!S_ISREG(file.st_mode)) return std::nullopt;
  return file.st_size;
}

std::string Descriptor::read_all(size_t max_bytes) const {
  const size_t expected_bytes = size_bytes().value_or(0);
  if (expected_bytes > max_bytes) fail_too_large(path_, max_bytes);
  std::string contents;
  contents.reserve(expected_bytes);
  std::array<char, size_t{1} << 16> block;
  while (true) {
    const ssize_t n_read = ::read(number_, block.data(), block.size());
    if (n_read == 0) return contents;
    if (n_read < 0 && errno == EINTR) continue;
    if (n_read < 0) fail_system("read", path_, errno);
    if (contents.size() + n_read > max_bytes) fail_too_large(path_, max_bytes);
    contents.append(block.data(), n_read);
  }
}

void Descriptor::write_all(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t n_written = ::write(number_, bytes.data(), bytes.size());
    if (n_written < 0 && errno == EINTR) continue;
    if (n_written < 0) fail_system("write", path_, errno);
    bytes.remove_prefix(n_written);
  }
}

}  // namespace gyre::io
