#pragma once

#include <memory>
#include <vector>

#include "gyre/gpu/transfer/pinned_ring.hpp"
#include "gyre/air/traces/trace_layout.hpp"

namespace gyre::gpu {

// Moves ordinary host memory at the speed of pinned memory: all cores fill one pinned chunk, and
// check its values, while the copy stream drains another. Pinned memory goes as it lies.
class Uploader {
 public:
  Uploader(Driver& driver, PinnedRing& ring, size_t chunk_bytes)
      : driver_(driver), ring_(ring), chunk_bytes_(chunk_bytes) {}

  // Queues the trace's runs from `first_run` on the copy stream, to lie as `runs` says. The trace
  // is no longer needed when this returns.
  void upload(const TraceView& trace, Field field, size_t first_run, uint32_t* to, TraceRuns runs);

  // The same for a trace in pinned memory. It checks no value, and needs the trace until the copy
  // stream has done.
  void upload_pinned(const TraceView& trace, size_t first_run, uint32_t* to, TraceRuns runs);

  struct TimedCopy {
    OwnedEvent begun;
    OwnedEvent ended;
  };

  // Later copies are added to `log`, while it lives and until another is given.
  void time_into(std::weak_ptr<std::vector<TimedCopy>> log) { log_ = std::move(log); }

 private:
  void copy(const Driver::RunCopy& runs);

  Driver& driver_;
  PinnedRing& ring_;
  size_t chunk_bytes_;
  std::weak_ptr<std::vector<TimedCopy>> log_;
};

}  // namespace gyre::gpu
