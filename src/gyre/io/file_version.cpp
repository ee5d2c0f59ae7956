#include "gyre/io/file_version.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <csignal>
#include <ctime>
#include <functional>
#include <thread>

#include "gyre/base/fail.hpp"
#include "gyre/io/file.hpp"

namespace gyre::io {
namespace {

// A smaller file is read in microseconds, which no writer can be expected to meet.
constexpr off_t kLeastBytesToSettle = off_t{64} << 10;

std::chrono::nanoseconds duration_of(const timespec& time) {
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

// Afterwards any write that the reader could meet changes the file's times.
void settle(const Descriptor& file, const struct stat& status) {
  // Those times come from a clock that ticks every few milliseconds.
  timespec now{};
  timespec tick{};
  ::clock_gettime(CLOCK_REALTIME_COARSE, &now);
  ::clock_getres(CLOCK_REALTIME_COARSE, &tick);
  if (duration_of(now) == duration_of(status.st_ctim)) {
    std::this_thread::sleep_for(duration_of(tick));
  }
  // A write sets them as it begins. It holds the file's lock to its end, which this seek waits for
  // and a read does not.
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

size_t checksum_of(const Descriptor& file, off_t size_bytes) {
  std::string block(size_t{1} << 20, '\0');
  size_t checksum = 0;
  for (off_t offset = 0; offset < size_bytes;) {
    const ssize_t n_read = ::pread(file.number(), block.data(), block.size(), offset);
    if (n_read < 0 && errno == EINTR) continue;
    if (n_read < 0) fail_system("read", file.path(), errno);
    if (n_read == 0) break;
    checksum =
        31 * checksum + std::hash<std::string_view>()({block.data(), static_cast<size_t>(n_read)});
    offset += n_read;
  }
  return checksum;
}

}  // namespace

FileVersion::FileVersion(const Descriptor& file) : file_(file), status_(file.status()) {
  if (!S_ISREG(status_.st_mode) || status_.st_size < kLeastBytesToSettle) return;
  settle(file, status_);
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
