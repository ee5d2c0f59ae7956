#pragma once

// gpu/transfer moves data to a GPU, from it, and between GPUs. This header brings traces from the
// host, and peers.hpp copies from other GPUs.
//
// - A *run* is a contiguous stretch of a trace: a column, or a row if the trace is row-major.
// - A *batch* is the runs that are uploaded before the compute stream is told of them.
// - A *chunk* is a piece of pinned host memory through which ordinary memory passes.
// - A *landing* is a device buffer where data arrives before a kernel moves it to its place.

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "gyre/air/traces/packed_trace.hpp"
#include "gyre/air/traces/trace_layout.hpp"
#include "gyre/gpu/ops/queue.hpp"
#include "gyre/gpu/transfer/pinned_memory.hpp"
#include "gyre/hal/ops.hpp"

namespace gyre::gpu {

// Whether kernels can move the columns four words at a time.
inline bool is_aligned(const uint32_t* data, size_t stride) {
  return reinterpret_cast<uintptr_t>(data) % 16 == 0 && stride % 4 == 0;
}

// Brings traces from host memory as a pipeline: the host's cores fill one chunk while the copy
// stream drains another and the compute stream works on the batch before. The caller's memory is no
// longer needed when an import returns.
class Uploader {
 public:
  // A stand-in's uploader does not read traces: it only takes the device memory that it would.
  Uploader(Driver& driver, MemoryPool& pool, Queue& queue, size_t chunk_bytes, bool reads_traces)
      : driver_(driver),
        pool_(pool),
        queue_(queue),
        chunk_bytes_(chunk_bytes),
        reads_traces_(reads_traces) {}

  // Ops::import, for a trace in host memory. It checks the values, unless they are known canonical.
  void import(const TraceView& trace, MatrixView out, const Ops::ColumnsReady& ready, Import how,
              size_t batch_bytes);

  // Ops::import_loose. The columns cross the bus as PackedRuns.
  bool import_packed(std::span<const uint32_t* const> columns, MatrixView out,
                     const Ops::ColumnsReady& ready, size_t batch_bytes);

  // Fills `out` with the cells, in their order.
  void unpack(const PackedTrace& trace, MatrixView out);

  // Copies a trace to `out`, changing its layout, row order and form of words as `how` asks. The
  // trace is in device memory, whatever it says.
  void arrange(const TraceView& trace, MatrixView out, Import how);

  // Those for the first uploads, which would otherwise do it themselves.
  void pin_chunks();

  struct TimedCopy {
    OwnedEvent started;
    OwnedEvent ended;
  };

  // `import` adds its copies to `log`, while that lives and until another is given.
  void time_into(std::weak_ptr<std::vector<TimedCopy>> log) { log_ = std::move(log); }

 private:
  class Source;

  size_t chunk_words() const;
  void copy(const Driver::RunCopy& runs);
  void copy_through_chunks(const TraceView& trace, Field field, size_t first_run, uint32_t* to,
                           TraceRuns runs);
  void reorder_in_place(MatrixView matrix, size_t batch_words, const Ops::ColumnsReady& ready);

  Driver& driver_;
  MemoryPool& pool_;
  Queue& queue_;
  size_t chunk_bytes_;
  bool reads_traces_;
  size_t n_begun_words_ = 0;  // Of all uploads so far, the current one included.
  PinnedRing ring_{driver_};
  PinnedBuffer first_unreduced_{driver_};
  std::weak_ptr<std::vector<TimedCopy>> log_;
};

// The host's part of an upload. All cores copy the words [first, first + count) of a trace's runs,
// counted as if the runs had no gaps. Returns the greatest word.
uint32_t stage(const TraceView& trace, size_t first, size_t count, uint32_t* to);

}  // namespace gyre::gpu
