#include "gyre/hal/memory_pool.hpp"

#include <algorithm>

#include "gyre/base/fail.hpp"

namespace gyre {

void* MemoryPool::allocate(size_t bytes) {
  if (bytes > budget_bytes_ - stats_.live_bytes) {
    fail(ErrorCode::kOutOfMemory, "out of memory: wanted {} bytes, with {} free of the {} allowed",
         bytes, budget_bytes_ - stats_.live_bytes, budget_bytes_);
  }
  void* memory = take(bytes);
  stats_.live_bytes += bytes;
  stats_.peak_bytes = std::max(stats_.peak_bytes, stats_.live_bytes);
  ++stats_.n_allocations;
  return memory;
}

void MemoryPool::release(void* memory, size_t bytes) noexcept {
  give_back(memory, bytes);
  stats_.live_bytes -= bytes;
}

}  // namespace gyre
