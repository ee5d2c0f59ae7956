#pragma once

// Copies between two GPUs. The *owner* has the data, and the *reader* or *receiver* wants it.

#include <span>
#include <string>
#include "gyre/gpu/driver/driver.hpp"
#include "gyre/gpu/transfer/pinned_memory.hpp"
#include "gyre/math/matrix_view.hpp"

namespace gyre::gpu {

// CUDA may grant peer access over a link that corrupts data without any error, as PCIe can with an
// IOMMU on. So `reader`, which must have reached `owner`, reads a pattern from the owner's memory
// by a copy and by a kernel, and then overwrites it. The result says what went wrong, or is empty.
//
// The probe waits for both compute streams, takes no memory from a budget, and loads a function
// only in `reader`, so the owner's thread may be at work meanwhile.
std::string probe_peer_access(Driver& reader, Driver& owner);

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
