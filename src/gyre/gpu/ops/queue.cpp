#include "gyre/gpu/ops/queue.hpp"

#include <cstring>
#include <limits>

#include "gyre/base/fail.hpp"

namespace gyre::gpu {

Driver::Function Queue::function(const char* name, uint32_t shared_bytes) {
  Driver::Function& function = functions_[name];
  if (function == nullptr) function = driver_.builtin_function(name, shared_bytes);
  return function;
}

void Queue::launch(Driver::Function function, size_t n_blocks, uint32_t n_threads,
                   uint32_t shared_bytes, std::span<const std::byte> args) {
  if (n_blocks == 0) return;
  if (n_blocks > std::numeric_limits<int32_t>::max()) {
    fail(ErrorCode::kDevice, "a kernel needs {} blocks, which is more than CUDA allows", n_blocks);
  }
  driver_.launch({function, static_cast<uint32_t>(n_blocks), n_threads, shared_bytes, args.data(),
                  args.size()});
}

std::span<std::byte> Queue::stage(size_t n_bytes) {
  if (outbox_used_ + n_bytes > outbox_.size()) {
    wait();
    outbox_.reserve(std::max(n_bytes, kLeastPinnedBytes));
  }
  const std::span<std::byte> staged(outbox_.data() + outbox_used_, n_bytes);
  outbox_used_ += divide_up(n_bytes, kAlignment) * kAlignment;
  return staged;
}

void Queue::send_bytes(void* to, std::span<const std::byte> bytes) {
  if (bytes.empty()) return;
  std::byte* staged = stage(bytes.size()).data();
  std::memcpy(staged, bytes.data(), bytes.size());
  driver_.copy(to, staged, bytes.size(), Driver::Stream::kCompute);
}

void Queue::wait() {
  driver_.synchronize(Driver::Stream::kCompute);
  outbox_used_ = 0;
}

}  // namespace gyre::gpu
