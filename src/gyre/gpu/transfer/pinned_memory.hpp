#pragma once

#include <map>
#include <unordered_map>
#include <vector>
#include "gyre/gpu/driver/driver.hpp"
#include "gyre/hal/memory.hpp"

namespace gyre::gpu {

// Pinned host memory, which kernels read and write across the bus. Pinning takes longer than using
// the memory, so blocks are kept for the next request of their size.
class PinnedPool final : public MemoryPool {
 public:
  explicit PinnedPool(Driver& driver);
  ~PinnedPool() override { release_spare(); }

  void trim() override { release_spare(); }

 private:
  void* take(size_t bytes) override;
  void give_back(void* memory, size_t bytes) noexcept override;
  void release_spare() noexcept;

  using Blocks = std::multimap<size_t, void*>;  // By size.

  Driver& driver_;
  Blocks spare_;
  // Holding the entries of `spare_` lets a block go back there without allocating.
  std::unordered_map<void*, Blocks::node_type> in_use_;
  size_t pinned_bytes_ = 0;
};

// Pinned chunks that are used by turns, so that one is filled while the others drain.
class PinnedRing {
 public:
  static constexpr size_t kChunks = 3;

  struct Chunk {
    PinnedBuffer memory;
    OwnedEvent drained;  // Whoever fills the chunk records this after its last reader.
  };

  explicit PinnedRing(Driver& driver) : driver_(driver) {}

  // The next chunk, which may still be draining.
  Chunk& next() {
    const size_t index = n_used_ % kChunks;
    if (index == chunks_.size()) chunks_.push_back({PinnedBuffer(driver_), OwnedEvent(driver_)});
    ++n_used_;
    return chunks_[index];
  }

  // The next chunk, once the host may fill it with `bytes` bytes.
  Chunk& next_drained(size_t bytes) {
    Chunk& chunk = next();
    driver_.wait_on_host(chunk.drained.get());
    chunk.memory.reserve(bytes);
    return chunk;
  }

 private:
  Driver& driver_;
  std::vector<Chunk> chunks_;
  size_t n_used_ = 0;
};

}  // namespace gyre::gpu
