#include "gyre/gpu/transfer/uploader.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <optional>

#include "gyre/base/fail.hpp"
#include "gyre/base/threads.hpp"
#include "gyre/kernels/transfers.hpp"
#include "gyre/math/packed/runs.hpp"

namespace gyre::gpu {
namespace {

using Stream = Driver::Stream;

struct Landing {
  Buffer<uint32_t> words;
  OwnedEvent emptied;
};

// Packing reads its cells twice, so a PackedRun is short enough to stay in the nearest cache.
constexpr uint32_t kLogLongestRun = 12;

// Writes an entry for each run, and then the runs' words in whatever order the threads come to
// them. Returns how many words that makes, or nothing if a cell is above the modulus.
std::optional<size_t> pack(std::span<const uint32_t* const> columns,
                           const kernels::UnpackArgs& place, size_t n_runs, uint32_t* words) {
  constexpr size_t kRunsInTask = 16;
  const uint32_t n_cells = 1U << place.log_run;
  auto* runs = reinterpret_cast<PackedRun*>(words);
  std::atomic n_words = static_cast<uint32_t>(PackedRun::words_for_entries(n_runs));
  bool all_fit = true;
#pragma omp parallel for schedule(dynamic, kRunsInTask) reduction(&& : all_fit) \
    num_threads(usable_threads_if(n_runs* n_cells > kRunsInTask << kLogLongestRun))
  for (size_t i = 0; i < n_runs; ++i) {
    const size_t first = place.first_cell + i * n_cells;
    const std::span cells(columns[first >> place.out.log_rows] + first % place.out.n_rows(),
                          n_cells);
    PackedRun run{0, packed::bits_needed(cells)};
    all_fit = all_fit && run.n_bits < 32;
    if (run.n_bits != 0) {
      run.first_word = n_words.fetch_add(run.n_words(n_cells), std::memory_order_relaxed);
      packed::pack_run(cells, run.n_bits, {words + run.first_word, run.n_words(n_cells)});
    }
    runs[i] = run;
  }
  return all_fit ? std::optional<size_t>(n_words) : std::nullopt;
}

}  // namespace

// One trace during its import. If the caller has pinned it, the GPU reads it where it lies and the
// host never does, so the GPU also checks its values.
class Uploader::Source {
 public:
  Source(Uploader& uploader, const TraceView& trace, Field field)
      : uploader_(uploader), trace_(trace), field_(field) {
    const TraceRuns runs = runs_of(trace);
    is_pinned_ =
        driver_.is_pinned_memory(trace.data, 4 * ((runs.count - 1) * runs.stride + runs.length));
    if (!is_pinned_ || trace.known_canonical) return;
    uploader.first_unreduced_.reserve(sizeof(uint64_t));
    first_unreduced_ = reinterpret_cast<uint64_t*>(uploader.first_unreduced_.data());
    *first_unreduced_ = kernels::kAllReduced;
  }

  // Copies the runs from `first_run` on, to lie at `to` as `runs` says. Later work on the compute
  // stream may read them.
  void bring(size_t first_run, uint32_t* to, TraceRuns runs) {
    if (is_pinned_) {
      const size_t stride = runs_of(trace_).stride;
      uploader_.copy({to, 4 * runs.stride, trace_.data + first_run * stride, 4 * stride,
                      4 * runs.length, runs.count});
    } else {
      uploader_.copy_through_chunks(trace_, field_, first_run, to, runs);
    }
    order_streams(driver_, Stream::kCopy, driver_, Stream::kCompute);
    if (first_unreduced_ == nullptr) return;
    uploader_.queue_.launch_threads(
        kernels::kFindUnreduced, runs.count * runs.length,
        {to, runs.count, runs.length, runs.stride, modulus_of(field_), first_unreduced_});
    driver_.record(checked_.get(), Stream::kCompute);
  }

  // Waits until the trace is no longer needed, and throws if a value was not below the modulus.
  void finish() {
    if (is_pinned_) driver_.synchronize(Stream::kCopy);
    if (first_unreduced_ == nullptr) return;
    driver_.wait_on_host(checked_.get());
    if (*first_unreduced_ == kernels::kAllReduced) return;
    require_canonical(trace_, field_);
    fail_input("the trace changed while it was uploaded");
  }

 private:
  Uploader& uploader_;
  Driver& driver_ = uploader_.driver_;
  const TraceView& trace_;
  Field field_;
  bool is_pinned_;
  uint64_t* first_unreduced_ = nullptr;
  OwnedEvent checked_{driver_};
};

void Uploader::import(const TraceView& trace, MatrixView out, const Ops::ColumnsReady& ready,
                      Import how, size_t batch_bytes) {
  const size_t batch_words = batch_bytes / 4;
  const TraceRuns runs = runs_of(trace);
  const bool by_column = trace.layout == Layout::kColumnMajor;
  const size_t most_runs = std::clamp<size_t>(batch_words / runs.length, 1, runs.count);
  const size_t batch = by_column ? most_runs : std::bit_floor(most_runs);
  // Reordering a batch of rows would scatter them over the whole height, so that waits for the end.
  const bool reorders_later = !by_column && batch < runs.count && how.reorders(trace);
  TraceView part = trace;  // One batch, as it lies in its landing.
  if (reorders_later) part.order = RowOrder::kStored;

  // Columns that need no arranging go straight to their place. Other batches use two landings by
  // turns.
  std::vector<Landing> landings;
  const bool lands = !by_column || how.reorders(trace) || how.converts(trace);
  while (lands && landings.size() < (batch < runs.count ? 2U : 1U)) {
    landings.push_back({{pool_, batch * runs.length}, OwnedEvent(driver_)});
  }
  order_streams(driver_, Stream::kCompute, driver_, Stream::kCopy);
  Source source(*this, trace, how.field);
  n_begun_words_ += runs.count * runs.length;
  const auto bring = [&](size_t first, size_t count, uint32_t* to, size_t stride) {
    if (reads_traces_) source.bring(first, to, {count, runs.length, stride});
  };
  try {
    for (size_t first = 0; first < runs.count; first += batch) {
      const size_t count = std::min(batch, runs.count - first);
      const MatrixView place =
          by_column ? out.columns(first, count) : out.block(std::countr_zero(batch), first / batch);
      if (lands) {
        const Landing& landing = landings[first / batch % landings.size()];
        driver_.wait_on_stream(landing.emptied.get(), Stream::kCopy);
        bring(first, count, landing.words.data(), runs.length);
        part.data = landing.words.data();
        part.stride = runs.length;
        arrange(part, place, how);
        driver_.record(landing.emptied.get(), Stream::kCompute);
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
    // Buffers are freed in the compute stream's order, which knows nothing of the last copies. And
    // a check of values that ran late would report on the next trace.
    driver_.synchronize(Stream::kCopy);
    driver_.synchronize(Stream::kCompute);
    throw;
  }
}

bool Uploader::import_packed(std::span<const uint32_t* const> columns, MatrixView out,
                             const Ops::ColumnsReady& ready, size_t batch_bytes) {
  kernels::UnpackArgs args{.log_run = std::min(out.log_rows, kLogLongestRun), .out = out};
  const size_t n_runs = columns.size() << (out.log_rows - args.log_run);
  const size_t most_run_words = PackedRun::kWordsInEntry + (size_t{1} << args.log_run);
  const size_t most_runs = std::clamp<size_t>(batch_bytes / 4 / most_run_words, 1, n_runs);
  const size_t most_words = PackedRun::words_for_entries(most_runs) + (most_runs << args.log_run);

  // A chunk counts as drained once it is unpacked, so a landing is free when the ring comes round.
  std::array<Buffer<uint32_t>, PinnedRing::kChunks> landings;
  for (size_t i = 0; i < landings.size() && i * most_runs < n_runs; ++i) {
    landings[i] = {pool_, most_words};
  }
  order_streams(driver_, Stream::kCompute, driver_, Stream::kCopy);
  for (size_t first_run = 0; first_run < n_runs; first_run += most_runs) {
    const PinnedRing::Chunk& chunk = ring_.next_drained(std::bit_ceil(4 * most_words));
    uint32_t* landing = landings[first_run / most_runs % landings.size()].data();
    const size_t count = std::min(most_runs, n_runs - first_run);
    args.first_cell = first_run << args.log_run;
    const std::optional<size_t> n_words =
        reads_traces_ ? pack(columns, args, count, reinterpret_cast<uint32_t*>(chunk.memory.data()))
                      : 0;
    if (!n_words) return false;
    args.words = landing;
    args.runs = reinterpret_cast<const PackedRun*>(args.words);
    try {
      driver_.copy(landing, chunk.memory.data(), 4 * *n_words, Stream::kCopy);
      order_streams(driver_, Stream::kCopy, driver_, Stream::kCompute);
      queue_.launch_blocks(kernels::kUnpack, count, args);
      driver_.record(chunk.drained.get(), Stream::kCompute);
    } catch (...) {
      // The landing is freed in the compute stream's order, which may not know of this copy.
      driver_.synchronize(Stream::kCopy);
      throw;
    }
    const auto n_before = static_cast<uint32_t>(args.first_cell >> out.log_rows);
    const auto n_whole = static_cast<uint32_t>((first_run + count) << args.log_run >> out.log_rows);
    if (n_whole > n_before) ready(n_before, n_whole - n_before);
  }
  return true;
}

void Uploader::unpack(const PackedTrace& trace, MatrixView out) {
  const std::span<const uint32_t> words = trace.words();
  const Buffer<uint32_t> landing(pool_, words.size());
  n_begun_words_ += words.size();
  order_streams(driver_, Stream::kCompute, driver_, Stream::kCopy);
  try {
    const TraceView flat{
        .data = words.data(), .n_rows = words.size(), .n_columns = 1, .known_canonical = true};
    copy_through_chunks(flat, Field::kM31, 0, landing.data(), runs_of(flat));
    order_streams(driver_, Stream::kCopy, driver_, Stream::kCompute);
  } catch (...) {
    // The landing is freed in the compute stream's order, which may not know of these copies.
    driver_.synchronize(Stream::kCopy);
    throw;
  }
  queue_.launch_blocks(kernels::kUnpack, trace.n_runs(),
                       {reinterpret_cast<const PackedRun*>(landing.data()), landing.data(),
                        PackedTrace::kLogRun, 0, out});
}

void Uploader::arrange(const TraceView& trace, MatrixView out, Import how) {
  const uint32_t* in = trace.data;
  const size_t stride = runs_of(trace).stride;
  const bool by_column = trace.layout == Layout::kColumnMajor;
  const kernels::ArrangeArgs args{
      in, by_column ? 1 : stride, by_column ? stride : 1, how.reorders(trace), how.converts(trace),
      out};
  const size_t n_cells = out.n_columns * out.n_rows();
  if (by_column && args.reorders && out.log_rows >= kernels::kLogArrangedTile) {
    queue_.launch_blocks(kernels::kReorderColumns, n_cells >> kernels::kLogArrangedTile, args);
  } else if (by_column && !args.reorders && out.log_rows >= 2 && is_aligned(in, stride)) {
    queue_.launch_threads(kernels::kCopyColumns, n_cells / 4, args);
  } else if (!by_column && out.n_rows() >= 32) {
    queue_.launch_blocks(kernels::kTransposeRows, out.n_rows() / 32 * ((out.n_columns + 31) / 32),
                         args);
  } else {
    queue_.launch_threads(kernels::kArrangeCells, n_cells, args);
  }
}

// Pinning a full ring and releasing it take 25 ms, which small chunks cost only over far more
// words.
size_t Uploader::chunk_words() const {
  constexpr size_t kSmallChunkBytes = size_t{2} << 20;
  constexpr size_t kMostWordsInSmallChunks = size_t{1} << 27;
  const bool is_early = n_begun_words_ <= kMostWordsInSmallChunks;
  return (is_early ? std::min(chunk_bytes_, kSmallChunkBytes) : chunk_bytes_) / sizeof(uint32_t);
}

void Uploader::pin_chunks() {
  for (size_t i = 0; i < PinnedRing::kChunks; ++i) {
    ring_.next_drained(sizeof(uint32_t) * chunk_words());
  }
}

void Uploader::copy(const Driver::RunCopy& runs) {
  const std::shared_ptr<std::vector<TimedCopy>> log = log_.lock();
  if (!log) return driver_.copy_runs(runs, Stream::kCopy);
  TimedCopy timed{OwnedEvent(driver_), OwnedEvent(driver_)};
  driver_.record(timed.started.get(), Stream::kCopy);
  driver_.copy_runs(runs, Stream::kCopy);
  driver_.record(timed.ended.get(), Stream::kCopy);
  log->push_back(std::move(timed));
}

// A chunk holds whole runs, or else part of one. The host checks the values as it fills the chunk.
void Uploader::copy_through_chunks(const TraceView& trace, Field field, size_t first_run,
                                   uint32_t* to, TraceRuns runs) {
  const size_t most_words = chunk_words();
  const size_t most_runs = std::max<size_t>(most_words / runs.length, 1);
  for (size_t run = 0; run < runs.count; run += most_runs) {
    for (size_t word = 0; word < runs.length; word += most_words) {
      const size_t n_runs = std::min(most_runs, runs.count - run);
      const size_t length = std::min(most_words, runs.length - word);
      const PinnedRing::Chunk& chunk = ring_.next_drained(4 * n_runs * length);
      auto* staged = reinterpret_cast<uint32_t*>(chunk.memory.data());
      const uint32_t greatest =
          stage(trace, (first_run + run) * runs.length + word, n_runs * length, staged);
      if (greatest >= modulus_of(field) && !trace.known_canonical) require_canonical(trace, field);
      copy(
          {to + run * runs.stride + word, 4 * runs.stride, staged, 4 * length, 4 * length, n_runs});
      driver_.record(chunk.drained.get(), Stream::kCopy);
    }
  }
}

void Uploader::reorder_in_place(MatrixView matrix, size_t batch_words,
                                const Ops::ColumnsReady& ready) {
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
