#pragma once

#include <vector>

#include "gyre/gpu/driver/driver.hpp"

namespace gyre::gpu {

// Pinned chunks that are used by turns, so that one is filled while the others drain.
class PinnedRing {
 public:
  static constexpr size_t kChunks = 3;

  struct Chunk {
    PinnedBuffer memory;
    OwnedEvent drained;  // Whoever fills the chunk records this after its last reader.
  };

  explicit PinnedRing(Driver& driver) : driver_(driver) {}

  // It may still be draining.
  Chunk& next() {
    const size_t index = n_used_ % kChunks;
    if (index == chunks_.size()) chunks_.push_back({PinnedBuffer(driver_), OwnedEvent(driver_)});
    ++n_used_;
    return chunks_[index];
  }

  // The host may fill it with that many bytes.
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
