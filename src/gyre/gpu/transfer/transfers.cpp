#include "gyre/kernels/transfers.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "gyre/base/fail.hpp"
#include "gyre/gpu/gpu_ops.hpp"

namespace gyre::gpu {
namespace {

using Stream = Driver::Stream;

bool is_aligned(const uint32_t* data, size_t stride) {
  return reinterpret_cast<uintptr_t>(data) % 16 == 0 && stride % 4 == 0;
}

}  // namespace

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
  constexpr uint64_t kNone = std::numeric_limits<uint64_t>::max();
  const Buffer<uint64_t> first = queue_.send(std::array{kNone});
  queue_.launch_threads(
      kernels::kFindUnreduced, runs.count * runs.length,
      {trace.data, runs.count, runs.length, runs.stride, modulus_of(field), first.data()});
  if (const uint64_t index = queue_.receive(first.data(), 1)[0]; index != kNone) {
    fail_unreduced(trace, field, index / runs.length, index % runs.length);
  }
}

std::optional<ConstMatrixView> GpuOps::borrow(const TraceView& trace) {
  const size_t stride = runs_of(trace).stride;
  if (trace.memory != Memory::kGpu || trace.layout != Layout::kColumnMajor ||
      trace.order != RowOrder::kStored || !is_aligned(trace.data, stride)) {
    return std::nullopt;
  }
  require_readable(trace, Field::kM31);
  return ConstMatrixView{trace.data, stride, static_cast<uint32_t>(trace.n_columns),
                         static_cast<uint32_t>(std::countr_zero(trace.n_rows))};
}

void GpuOps::import(const TraceView& trace, MatrixView out, const ColumnsReady& ready, Import how) {
  if (trace.memory == Memory::kHost) return import_from_host(trace, out, ready, how);
  require_readable(trace, how.field);
  arrange(trace, out, how);
  ready(0, out.n_columns);
}

bool GpuOps::import_loose(std::span<const uint32_t* const> columns, MatrixView out,
                          const ColumnsReady& ready) {
  return packing_uploader_.upload(columns, out, within_scratch_limit(options_.upload_batch_bytes),
                                  options_.reads_traces, ready);
}

void GpuOps::arrange(const TraceView& trace, MatrixView out, Import how) {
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
                    Stream::kCompute);
    }
    queue_.wait();
    words.insert(words.end(), staged, staged + count);
  }
  return words;
}

std::vector<uint32_t> GpuOps::gather(std::span<const WordRun> runs) {
  std::vector<kernels::GatherItem> items;
  items.reserve(runs.size());
  size_t n_words = 0;
  for (const WordRun& run : runs) {
    items.push_back({run, n_words});
    n_words += run.count;
  }
  if (n_words == 0) return {};
  // The list and the words stay in pinned memory. How many of a proof's openings fall to one rank
  // or one pass depends on the queries, so no plan could count device memory for them.
  auto* words = queue_.mailbox<uint32_t>(n_words);
  queue_.launch_threads(kernels::kGather, items.size() * kernels::kThreadsPerGatherItem,
                        {queue_.pin(items), items.size(), words});
  queue_.wait();
  return {words, words + n_words};
}

}  // namespace gyre::gpu
