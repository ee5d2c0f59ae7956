// Traces come in batches of runs, so that the compute stream works on one while the copy stream
// brings the next. Columns that need no arranging go straight to their place. Other batches land in
// two buffers by turns.

#include <algorithm>
#include <bit>

#include "gyre/base/fail.hpp"
#include "gyre/gpu/gpu_ops.hpp"
#include "gyre/kernels/transfers.hpp"

namespace gyre::gpu {
namespace {

using Stream = Driver::Stream;

constexpr uint64_t kNone = std::numeric_limits<uint64_t>::max();

struct Landing {
  Buffer<uint32_t> words;
  OwnedEvent emptied;
};

class HostImport {
 public:
  HostImport(Driver& driver, Queue& queue, Uploader& uploader, const TraceView& trace, Field field)
      : driver_(driver), queue_(queue), uploader_(uploader), trace_(trace), field_(field) {
    const TraceRuns runs = runs_of(trace);
    is_pinned_ =
        driver.is_pinned_memory(trace.data, 4 * ((runs.count - 1) * runs.stride + runs.length));
  }

  // The host never reads a pinned trace, so the device checks its values. Only a failure writes.
  void check_through(PinnedBuffer& flag) {
    if (!is_pinned_ || trace_.known_canonical) return;
    flag.reserve(sizeof(uint64_t));
    first_unreduced_ = reinterpret_cast<uint64_t*>(flag.data());
    *first_unreduced_ = kNone;
  }

  // Later work on the compute stream may read the runs.
  void bring(size_t first_run, uint32_t* to, TraceRuns runs) {
    if (is_pinned_) {
      uploader_.upload_pinned(trace_, first_run, to, runs);
    } else {
      uploader_.upload(trace_, field_, first_run, to, runs);
    }
    order_streams(driver_, Stream::kCopy, driver_, Stream::kCompute);
    if (first_unreduced_ == nullptr) return;
    queue_.launch_threads(
        kernels::kFindUnreduced, runs.count * runs.length,
        {to, runs.count, runs.length, runs.stride, modulus_of(field_), first_unreduced_});
    driver_.record(checked_.get(), Stream::kCompute);
  }

  // Then the trace is no longer needed.
  void finish() {
    if (is_pinned_) driver_.synchronize(Stream::kCopy);
    if (first_unreduced_ == nullptr) return;
    driver_.wait_on_host(checked_.get());
    if (*first_unreduced_ == kNone) return;
    require_canonical(trace_, field_);
    fail_input("the trace changed while it was uploaded");
  }

  // After a failure. Buffers are freed in the compute stream's order, which knows nothing of the
  // last copies, and a check that ran late would speak for the next trace.
  void abandon() {
    driver_.synchronize(Stream::kCopy);
    driver_.synchronize(Stream::kCompute);
  }

 private:
  Driver& driver_;
  Queue& queue_;
  Uploader& uploader_;
  const TraceView& trace_;
  Field field_;
  bool is_pinned_;
  uint64_t* first_unreduced_ = nullptr;
  OwnedEvent checked_{driver_};
};

}  // namespace

void GpuOps::import_from_host(const TraceView& trace, MatrixView out, const ColumnsReady& ready,
                              Import how) {
  TraceView part = trace;  // The values are checked as they are copied.
  part.known_canonical = true;
  require_readable(part, how.field);
  const size_t batch_words = within_scratch_limit(options_.upload_batch_bytes) / 4;
  const TraceRuns runs = runs_of(trace);
  const bool by_column = trace.layout == Layout::kColumnMajor;
  const size_t most_runs = std::clamp<size_t>(batch_words / runs.length, 1, runs.count);
  const size_t batch = by_column ? most_runs : std::bit_floor(most_runs);
  // A batch of rows would scatter over the whole height, so they are reordered afterwards.
  const bool reorders_later = !by_column && batch < runs.count && how.reorders(trace);
  if (reorders_later) part.order = RowOrder::kStored;

  std::vector<Landing> landings;
  const bool lands = !by_column || how.reorders(trace) || how.converts(trace);
  while (lands && landings.size() < (batch < runs.count ? 2U : 1U)) {
    landings.push_back({{pool_, batch * runs.length}, OwnedEvent(*driver_)});
  }
  order_streams(*driver_, Stream::kCompute, *driver_, Stream::kCopy);
  HostImport source(*driver_, queue_, uploader_, trace, how.field);
  source.check_through(first_unreduced_);
  const auto bring = [&](size_t first, size_t count, uint32_t* to, size_t stride) {
    if (options_.reads_traces) source.bring(first, to, {count, runs.length, stride});
  };
  try {
    for (size_t first = 0; first < runs.count; first += batch) {
      const size_t count = std::min(batch, runs.count - first);
      const MatrixView place =
          by_column ? out.columns(first, count) : out.block(std::countr_zero(batch), first / batch);
      if (lands) {
        const Landing& landing = landings[first / batch % landings.size()];
        driver_->wait_on_stream(landing.emptied.get(), Stream::kCopy);
        bring(first, count, landing.words.data(), runs.length);
        part.data = landing.words.data();
        part.stride = runs.length;
        arrange(part, place, how);
        driver_->record(landing.emptied.get(), Stream::kCompute);
      } else {
        bring(first, count, place.data, place.stride);
      }
      if (by_column) ready(static_cast<uint32_t>(first), place.n_columns);
    }
    landings.clear();
    // No column of a row-major trace is whole before the end.
    if (reorders_later) {
      reorder_in_place(out, batch_words, ready);
    } else if (!by_column) {
      ready(0, out.n_columns);
    }
    source.finish();
  } catch (...) {
    source.abandon();
    throw;
  }
}

void GpuOps::reorder_in_place(MatrixView matrix, size_t batch_words, const ColumnsReady& ready) {
  const size_t n_rows = matrix.n_rows();
  const size_t batch = std::clamp<size_t>(batch_words / n_rows, 1, matrix.n_columns);
  const Buffer<uint32_t> old(pool_, batch * n_rows);
  for (size_t first = 0; first < matrix.n_columns; first += batch) {
    const MatrixView columns = matrix.columns(first, std::min(batch, matrix.n_columns - first));
    const auto view_of = [&](const uint32_t* words, size_t stride, RowOrder order) {
      return TraceView{words, n_rows, columns.n_columns, Layout::kColumnMajor, stride, order};
    };
    arrange(view_of(columns.data, columns.stride, RowOrder::kStored),
            {old.data(), n_rows, columns.n_columns, columns.log_rows}, {});
    arrange(view_of(old.data(), n_rows, RowOrder::kExecution), columns, {});
    ready(static_cast<uint32_t>(first), columns.n_columns);
  }
}

}  // namespace gyre::gpu
