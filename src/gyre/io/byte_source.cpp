#include "gyre/io/byte_source.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <ctime>
#include <functional>
#include <system_error>
#include <thread>

#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/base/threads.hpp"
#include "gyre/io/file.hpp"
#include "gyre/io/table_formats.hpp"

namespace gyre::io {
namespace {

[[noreturn]] void fail_too_large(const std::filesystem::path& path, size_t max_bytes) {
  constexpr size_t kMebibyte = size_t{1} << 20;
  const bool is_round = max_bytes > 0 && max_bytes % kMebibyte == 0;
  fail_input("{} is larger than the limit of {}", display(path),
             is_round ? fmt::format("{} MiB", max_bytes / kMebibyte) : counted(max_bytes, "byte"));
}

// A smaller file is read in microseconds, which no writer can be expected to meet.
constexpr off_t kLeastBytesToWatch = off_t{64} << 10;

std::chrono::nanoseconds duration_of(const timespec& time) {
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

// Waits until any further write must change the file's times.
void await_earlier_writes(const Descriptor& file, const struct stat& status) {
  // Those times come from a clock that ticks every few milliseconds.
  timespec now{};
  timespec tick{};
  ::clock_gettime(CLOCK_REALTIME_COARSE, &now);
  ::clock_getres(CLOCK_REALTIME_COARSE, &tick);
  if (duration_of(now) == duration_of(status.st_ctim)) {
    std::this_thread::sleep_for(duration_of(tick));
  }
  // A write sets the times as it begins, and holds the file's lock until it ends. SEEK_DATA waits
  // for that lock, which a read does not.
  const off_t position = ::lseek(file.number(), 0, SEEK_CUR);
  ::lseek(file.number(), 0, SEEK_DATA);
  ::lseek(file.number(), position, SEEK_SET);
}

// The kernel grants a lease only on a file that nobody can write to. NFS refuses nearly every one.
bool has_writer(const Descriptor& file) {
  struct statfs system {};
  if (::fstatfs(file.number(), &system) != 0 || system.f_type == NFS_SUPER_MAGIC) return false;
  ::fcntl(file.number(), F_SETSIG, SIGURG);  // A writer that came now would otherwise kill us.
  if (::fcntl(file.number(), F_SETLEASE, F_RDLCK) != 0) return errno == EAGAIN;
  ::fcntl(file.number(), F_SETLEASE, F_UNLCK);
  return false;
}

// Bytes that cannot be read count as zeros. The file's reader meets that failure too, and reports
// it.
size_t checksum_of(const Descriptor& file, size_t size_bytes) {
  const ByteSource source(file, size_bytes);
  std::string block(size_t{1} << 20, '\0');
  size_t checksum = 0;
  for (size_t offset = 0; offset < size_bytes; offset += block.size()) {
    const size_t n_bytes = std::min(block.size(), size_bytes - offset);
    const std::string_view bytes(source.fetch(offset, n_bytes, block.data()), n_bytes);
    checksum = 31 * checksum + std::hash<std::string_view>()(bytes);
  }
  return checksum;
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

const char* ByteSource::fetch(size_t offset, size_t n_bytes, char* buffer) const {
  if (file_ == nullptr) return memory_ + offset;
  for (size_t done = 0; done < n_bytes;) {
    const ssize_t n_read =
        ::pread(file_->number(), buffer + done, n_bytes - done, static_cast<off_t>(offset + done));
    if (n_read < 0 && errno == EINTR) continue;
    if (n_read <= 0) {
      error_number_ = n_read < 0 ? errno : ENODATA;
      std::fill(buffer + done, buffer + n_bytes, 0);
      break;
    }
    done += n_read;
  }
  return buffer;
}

ByteSource::Block ByteSource::fetch(size_t offset, size_t n_bytes) const {
  constexpr size_t kPartBytes = size_t{2} << 20;
  if (file_ == nullptr) return {{memory_ + offset, n_bytes}};
  std::unique_ptr<char[]> owner = allocate_bytes(n_bytes, display(file_->path()));
  char* buffer = owner.get();
#pragma omp parallel for schedule(static) num_threads(usable_threads_if(n_bytes > kPartBytes))
  for (size_t first = 0; first < n_bytes; first += kPartBytes) {
    fetch(offset + first, std::min(kPartBytes, n_bytes - first), buffer + first);
  }
  return {{buffer, n_bytes}, std::move(owner)};
}

void ByteSource::require_complete() const {
  if (error_number_ != 0) fail_system("read", file_->path(), error_number_);
}

FileVersion::FileVersion(const Descriptor& file) : file_(file), status_(file.status()) {
  if (!S_ISREG(status_.st_mode) || status_.st_size < kLeastBytesToWatch) return;
  await_earlier_writes(file, status_);
  // Stores through a mapping, such as `numpy.memmap`, leave the file's times as they are.
  if (has_writer(file)) checksum_ = checksum_of(file, status_.st_size);
}

void FileVersion::require_current() const {
  if (!S_ISREG(status_.st_mode)) return;
  const struct stat now = file_.status();
  // The time of the last change also shows a writer that restores the time of modification, as
  // `cp -p` does. But gaining or losing a name sets it too.
  const bool is_changed = now.st_size != status_.st_size ||
                          duration_of(now.st_mtim) != duration_of(status_.st_mtim) ||
                          (now.st_nlink == status_.st_nlink &&
                           duration_of(now.st_ctim) != duration_of(status_.st_ctim));
  if (is_changed || (checksum_ && checksum_ != checksum_of(file_, status_.st_size))) {
    fail_input("{} changed while it was read; write it under another name, and then rename it",
               display(file_.path()));
  }
}

}  // namespace gyre::io
