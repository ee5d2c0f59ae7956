#include "gyre/io/byte_source.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "gyre/base/threads.hpp"
#include "gyre/io/file.hpp"
#include "gyre/io/table_building.hpp"

namespace gyre::io {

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

}  // namespace gyre::io
