#include "gyre/io/file_version.hpp"

#include <unistd.h>

#include <chrono>
#include <ctime>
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

}  // namespace

FileVersion::FileVersion(const Descriptor& file) : file_(file), status_(file.status()) {
  if (S_ISREG(status_.st_mode) && status_.st_size >= kLeastBytesToSettle) settle(file, status_);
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
  if (is_changed) {
    fail_input("{} changed while it was read; write it under another name, and then rename it",
               display(file_.path()));
  }
}

}  // namespace gyre::io
