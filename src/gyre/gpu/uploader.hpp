#pragma once

#include <memory>
#include <vector>

#include "gyre/gpu/driver.hpp"
#include "gyre/hal/trace_layout.hpp"

namespace gyre::gpu {

// Moves ordinary host memory at the speed of pinned memory: all cores fill one pinned chunk, and
// check its values, while the copy stream drains another.
class Uploader {
 public:
  Uploader(Driver& driver, size_t chunk_bytes) : driver_(driver), chunk_bytes_(chunk_bytes) {}

  // Queues the trace's runs [first_run, first_run + n_runs), without gaps, on the copy stream. The
  // trace is no longer needed when this returns.
  void upload(const TraceView& trace, Field field, size_t first_run, size_t n_runs, uint32_t* to);

  struct TimedCopy {
    OwnedEvent begun;
    OwnedEvent ended;
  };

  // Later copies are added to `log`, while it lives and until another is given.
  void time_into(std::weak_ptr<std::vector<TimedCopy>> log) { log_ = std::move(log); }

 private:
  struct Chunk {
    PinnedBuffer memory;
    OwnedEvent drained;
  };

  Chunk& next_chunk(size_t bytes);
  void copy(uint32_t* to, const uint32_t* staged, size_t count);

  Driver& driver_;
  size_t chunk_bytes_;
  std::vector<Chunk> chunks_;
  size_t n_used_ = 0;
  std::weak_ptr<std::vector<TimedCopy>> log_;
};

}  // namespace gyre::gpu
