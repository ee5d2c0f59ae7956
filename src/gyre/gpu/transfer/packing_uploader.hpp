#pragma once

#include <span>

#include "gyre/gpu/transfer/pinned_ring.hpp"
#include "gyre/gpu/ops/queue.hpp"
#include "gyre/hal/ops.hpp"

namespace gyre::gpu {

// Uploads loose columns in fewer bytes than they take. The cells of a machine's trace are mostly
// flags and limbs, so all cores pack each run of them into as many bits as its greatest needs. The
// copy stream brings one chunk while they pack the next and the compute stream works on the last.
class PackingUploader {
 public:
  PackingUploader(Driver& driver, MemoryPool& pool, Queue& queue, PinnedRing& ring)
      : driver_(driver), pool_(pool), queue_(queue), ring_(ring) {}

  // As Ops::import_loose. A chunk has about `chunk_bytes` of the columns. Unless it `reads` them, it
  // only takes the memory that it would.
  bool upload(std::span<const uint32_t* const> columns, MatrixView out, size_t chunk_bytes,
              bool reads, const Ops::ColumnsReady& ready);

 private:
  Driver& driver_;
  MemoryPool& pool_;
  Queue& queue_;
  PinnedRing& ring_;
};

}  // namespace gyre::gpu
