#include "gyre/gpu/transfer/pinned_memory.hpp"

#include <algorithm>
#include <limits>

namespace gyre::gpu {

PinnedPool::PinnedPool(Driver& driver)
    : MemoryPool(std::numeric_limits<size_t>::max()), driver_(driver) {}

void* PinnedPool::take(size_t bytes) {
  auto block = spare_.find(bytes);
  if (block == spare_.end()) {
    // Spare blocks may double the most that was in use.
    if (pinned_bytes_ + bytes > 2 * std::max(stats().peak_bytes, stats().live_bytes + bytes)) {
      release_spare();
    }
    block = spare_.emplace(bytes, driver_.allocate_pinned(bytes));
    pinned_bytes_ += bytes;
  }
  void* memory = block->second;
  in_use_[memory] = spare_.extract(block);
  return memory;
}

void PinnedPool::give_back(void* memory, size_t /*bytes*/) noexcept {
  const auto entry = in_use_.find(memory);
  spare_.insert(std::move(entry->second));
  in_use_.erase(entry);
}

void PinnedPool::release_spare() noexcept {
  for (const auto& [bytes, memory] : spare_) {
    driver_.release_pinned(memory);
    pinned_bytes_ -= bytes;
  }
  spare_.clear();
}

}  // namespace gyre::gpu
