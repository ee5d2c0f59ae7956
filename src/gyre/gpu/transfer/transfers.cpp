#include "gyre/kernels/transfers.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "gyre/base/fail.hpp"
#include "gyre/gpu/gpu_ops.hpp"

namespace gyre::gpu {

void GpuOps::require_readable(const TraceView& trace, Field field) {
  if (!options_.reads_traces) return;
  if (trace.memory == Memory::kGpu) return require_usable_on_device(trace, field);
  if (driver_->is_device_memory(trace.data)) {
    fail_input("the trace is said to be in host memory, but lies in that of {}", name());
  }
  if (!trace.known_canonical) require_canonical(trace, field);
}

void GpuOps::require_usable_on_device(const TraceView& trace, Field field) {
  const TraceRuns runs = runs_of(trace);
  const uint32_t* last = trace.data + (runs.count - 1) * runs.stride + runs.length - 1;
  if (!driver_->is_device_memory(trace.data) || !driver_->is_device_memory(last)) {
    fail_input("the trace is said to be in GPU memory, but does not lie in that of {}", name());
  }
  if (trace.known_canonical) return;
  const Buffer<uint64_t> first = queue_.send(std::array{kernels::kAllReduced});
  queue_.launch_threads(
      kernels::kFindUnreduced, runs.count * runs.length,
      {trace.data, runs.count, runs.length, runs.stride, modulus_of(field), first.data()});
  if (const uint64_t index = queue_.receive(first.data(), 1)[0]; index != kernels::kAllReduced) {
    fail_unreduced(trace, field, index / runs.length, index % runs.length);
  }
}

std::optional<ConstMatrixView> GpuOps::borrow(const TraceView& trace, Field field) {
  const size_t stride = runs_of(trace).stride;
  if (trace.memory != Memory::kGpu || trace.layout != Layout::kColumnMajor ||
      Import{field}.reorders(trace) || !is_aligned(trace.data, stride)) {
    return std::nullopt;
  }
  require_readable(trace, field);
  return ConstMatrixView{trace.data, stride, static_cast<uint32_t>(trace.n_columns),
                         static_cast<uint32_t>(std::countr_zero(trace.n_rows))};
}

void GpuOps::import(const TraceView& trace, MatrixView out, const ColumnsReady& ready, Import how) {
  if (trace.memory == Memory::kHost) {
    TraceView unchecked = trace;  // The uploader checks the values as it copies them.
    unchecked.known_canonical = true;
    require_readable(unchecked, how.field);
    return uploader_.import(trace, out, ready, how, upload_batch_bytes());
  }
  require_readable(trace, how.field);
  uploader_.arrange(trace, out, how);
  ready(0, out.n_columns);
}

bool GpuOps::import_loose(std::span<const uint32_t* const> columns, MatrixView out,
                          const ColumnsReady& ready) {
  return uploader_.import_packed(columns, out, ready, upload_batch_bytes());
}

void GpuOps::write(std::span<const uint32_t> words, uint32_t* to) {
  queue_.send_bytes(to, std::as_bytes(words));
}

void GpuOps::clear(uint32_t* words, size_t count) {
  queue_.launch_threads(kernels::kClear, count, {words, count});
}

std::vector<uint32_t> GpuOps::download(ConstMatrixView matrix) {
  const size_t chunk = options_.upload_chunk_bytes / 4;
  const size_t part = std::min(std::bit_floor(chunk), matrix.n_rows());
  const size_t n_words = matrix.n_columns * matrix.n_rows();
  std::vector<uint32_t> words;
  words.reserve(n_words);
  while (words.size() < n_words) {
    const size_t count = std::min(chunk / part * part, n_words - words.size());
    auto* staged = queue_.mailbox<uint32_t>(count);
    for (size_t done = 0; done < count; done += part) {
      const size_t first = words.size() + done;
      driver_->copy(staged + done,
                    matrix.column(first >> matrix.log_rows) + first % matrix.n_rows(), 4 * part,
                    Driver::Stream::kCompute);
    }
    queue_.wait();
    words.insert(words.end(), staged, staged + count);
  }
  return words;
}

void GpuOps::lend_gathered(std::span<const WordRun> runs, const UseWords& use) {
  // The list and the words stay in pinned memory. How many of a proof's openings fall to one rank
  // or one pass depends on the queries, so no plan could count device memory for them.
  auto* items = queue_.outbox<kernels::GatherItem>(runs.size());
  size_t n_words = 0;
  for (size_t i = 0; i < runs.size(); ++i) {
    items[i] = {runs[i], n_words};
    n_words += runs[i].n_words();
  }
  if (n_words == 0) return use({});
  // Each warp reads its items from the host, so short runs share one.
  const uint32_t log_threads =
      floor_log2(std::clamp<size_t>(n_words / runs.size() / 4, 8, kernels::kGather.n_threads));
  use(queue_.await<uint32_t>(n_words, [&](uint32_t* words) {
    queue_.launch_threads(kernels::kGather, runs.size() << log_threads,
                          {items, runs.size(), log_threads, words});
  }));
}

}  // namespace gyre::gpu
