#pragma once

#include <span>

#include "gyre/gpu/transfer/pinned_ring.hpp"
#include "gyre/math/region.hpp"

namespace gyre::gpu {

// Copies from a GPU without peer access. The owner's copy stream fills one pinned chunk while the
// receiver's compute stream drains another.
class Relay {
 public:
  // Who waits for a chunk to drain. If it is the owner's stream the call returns at once, but other
  // receivers then queue behind the whole copy.
  enum class Waiter { kHost, kStream };

  Relay(Driver& receiver, size_t chunk_bytes) : receiver_(receiver), chunk_bytes_(chunk_bytes) {}

  void copy(Driver& owner, std::span<const RegionCopy> copies, Waiter waiter);

 private:
  // The pieces fit one chunk together.
  void pass(Driver& owner, std::span<const Driver::RunCopy> pieces, Waiter waiter);

  Driver& receiver_;
  size_t chunk_bytes_;
  PinnedRing ring_{receiver_};
};

}  // namespace gyre::gpu
