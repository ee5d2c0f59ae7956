#pragma once

#include <vector>

#include "gyre/hal/memory.hpp"

namespace gyre {

// One block of a pool's memory, handed out in a few parts by first fit. CUDA's pool joins freed
// blocks for a larger request only by waiting for the device and mapping them anew.
class Arena final : public MemoryPool {
 public:
  static constexpr size_t kAlignment = 256;

  Arena(MemoryPool& pool, size_t bytes) : MemoryPool(bytes), block_(pool, bytes) {}

  bool has_room(size_t bytes) const { return first_fit(bytes) + bytes <= block_.size(); }
  void trim() override {}

 private:
  struct Part {
    size_t begin;
    size_t end;
  };

  size_t first_fit(size_t bytes) const;
  void* take(size_t bytes) override;
  void give_back(void* memory, size_t bytes) noexcept override;

  Buffer<std::byte> block_;
  std::vector<Part> parts_;  // Those in use, in order.
};

// The arena if there is one with room, and otherwise the other pool.
inline MemoryPool& pool_with_room(Arena* arena, size_t bytes, MemoryPool& other) {
  return arena != nullptr && arena->has_room(bytes) ? *arena : other;
}

}  // namespace gyre
