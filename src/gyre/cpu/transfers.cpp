#include <algorithm>
#include <atomic>
#include <bit>

#include "gyre/air/traces/trace_layout.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/cpu/cpu_ops.hpp"
#include "gyre/cpu/threads.hpp"
#include "gyre/hal/memory.hpp"

namespace gyre::cpu {
namespace {

// Reordering reverses the bits of an index. Taking every value of its lowest and highest bits
// together uses whole cache lines on both sides.
void reorder_column(const uint32_t* from, uint32_t* to, uint32_t log_rows) {
  constexpr uint32_t kLogSide = 5;
  if (log_rows < 2 * kLogSide) {
    for (uint32_t row = 0; row < 1U << log_rows; ++row) to[row] = from[reorder_row(row, log_rows)];
    return;
  }
  constexpr uint32_t kSide = 1U << kLogSide;
  const uint32_t log_top = log_rows - kLogSide;
  // The map is affine over bits, so the low bits' part is the same in every run.
  uint32_t flips[kSide];
  for (uint32_t low = 0; low < kSide; ++low) flips[low] = reorder_row(low, log_rows);
  for (uint32_t middle = 0; middle < 1U << log_top; middle += kSide) {
    for (uint32_t top = 0; top < kSide; ++top) {
      const uint32_t first = top << log_top | middle;
      const uint32_t source = reorder_row(first, log_rows);
      for (uint32_t low = 0; low < kSide; ++low) to[first + low] = from[source ^ flips[low]];
    }
  }
}

void import_rows(const TraceView& trace, MatrixView out, Import how) {
  constexpr size_t kRowsAtOnce = 16;
  const size_t stride = runs_of(trace).stride;
  parallel_ranges(out.n_rows(), 1024, [&](size_t begin, size_t end) {
    for (size_t first = begin; first < end; first += kRowsAtOnce) {
      const size_t count = std::min(kRowsAtOnce, end - first);
      const uint32_t* sources[kRowsAtOnce];
      for (size_t i = 0; i < count; ++i) {
        const auto row = static_cast<uint32_t>(first + i);
        sources[i] =
            trace.data + (how.reorders(trace) ? reorder_row(row, out.log_rows) : row) * stride;
      }
      for (size_t column = 0; column < out.n_columns; ++column) {
        for (size_t i = 0; i < count; ++i) out.column(column)[first + i] = sources[i][column];
      }
    }
    for (size_t column = 0; how.converts(trace) && column < out.n_columns; ++column) {
      integers_to_words(out.column(column) + begin, end - begin, out.column(column) + begin);
    }
  });
}

}  // namespace

void CpuOps::require_readable(const TraceView& trace, Field field) {
  if (trace.memory != Memory::kHost)
    fail_input("the trace is in GPU memory, but the device is cpu");
  if (!trace.known_canonical) require_canonical(trace, field);
}

std::optional<ConstMatrixView> CpuOps::borrow(const TraceView& trace, Field field) {
  if (trace.layout != Layout::kColumnMajor || Import{field}.reorders(trace)) return std::nullopt;
  require_readable(trace, field);
  return ConstMatrixView{trace.data, runs_of(trace).stride, static_cast<uint32_t>(trace.n_columns),
                         static_cast<uint32_t>(std::countr_zero(trace.n_rows))};
}

void CpuOps::import(const TraceView& trace, MatrixView out, const ColumnsReady& ready, Import how) {
  require_readable(trace, how.field);
  if (trace.layout == Layout::kRowMajor) {
    import_rows(trace, out, how);
  } else {
    parallel_for(out.n_columns, [&](size_t column, size_t /*worker*/) {
      const uint32_t* from = trace.data + column * runs_of(trace).stride;
      if (how.reorders(trace)) return reorder_column(from, out.column(column), out.log_rows);
      if (how.converts(trace)) return integers_to_words(from, out.n_rows(), out.column(column));
      std::copy_n(from, out.n_rows(), out.column(column));
    });
  }
  ready(0, out.n_columns);
}

bool CpuOps::import_loose(std::span<const uint32_t* const> columns, MatrixView out,
                          const ColumnsReady& ready) {
  const size_t n_at_once = std::min(out.n_rows(), size_t{1} << 16);
  std::atomic<uint32_t> all_bits = 0;
  parallel_ranges(columns.size() << out.log_rows, n_at_once, [&](size_t begin, size_t end) {
    const uint32_t* from = columns[begin >> out.log_rows] + begin % out.n_rows();
    uint32_t* to = out.column(begin >> out.log_rows) + begin % out.n_rows();
    uint32_t bits = 0;
#pragma omp simd reduction(| : bits)
    for (size_t i = 0; i < end - begin; ++i) {
      bits |= from[i];
      to[i] = from[i] == M31::kModulus ? 0 : from[i];
    }
    all_bits |= bits;
  });
  if (all_bits > M31::kModulus) return false;
  ready(0, out.n_columns);
  return true;
}

void CpuOps::write(std::span<const uint32_t> words, uint32_t* to) { std::ranges::copy(words, to); }

void CpuOps::clear(uint32_t* words, size_t count) {
  parallel_ranges(count, size_t{1} << 18,
                  [&](size_t begin, size_t end) { std::fill(words + begin, words + end, 0); });
}

std::vector<uint32_t> CpuOps::download(ConstMatrixView matrix) {
  std::vector<uint32_t> words;
  words.reserve(matrix.n_columns * matrix.n_rows());
  for (size_t i = 0; i < matrix.n_columns; ++i) {
    words.insert(words.end(), matrix.column(i), matrix.column(i) + matrix.n_rows());
  }
  return words;
}

void CpuOps::lend_gathered(std::span<const WordRun> runs, const UseWords& use) {
  std::vector<uint32_t> words;
  for (const WordRun& run : runs) {
    for (uint32_t step = 0, n_rows = run.rows.n_rows(); step < n_rows; ++step) {
      const uint32_t* row = run.row(step);
      for (size_t i = 0; i < run.count; ++i) words.push_back(row[i * run.stride]);
    }
  }
  use(words);
}

void CpuOps::copy(std::span<const RegionCopy> copies) { copy_on_host(copies); }
void CpuOps::copy_from(Ops& /*owner*/, std::span<const RegionCopy> copies) { copy(copies); }

void CpuOps::shift_rows(ConstMatrixView sources, uint32_t log_rows, uint32_t first_row,
                        int32_t steps, MatrixView out) {
  constexpr size_t kRowsAtOnce = 1024;
  parallel_ranges(out.n_rows(), kRowsAtOnce, [&](size_t begin, size_t end) {
    uint32_t rows[kRowsAtOnce];
    for (size_t row = begin; row < end; ++row) {
      rows[row - begin] = shift_row(first_row + static_cast<uint32_t>(row), log_rows, steps) &
                          static_cast<uint32_t>(out.n_rows() - 1);
    }
    for (size_t column = 0; column < out.n_columns; ++column) {
      const uint32_t* from = sources.column(column);
      for (size_t row = begin; row < end; ++row) out.column(column)[row] = from[rows[row - begin]];
    }
  });
}

}  // namespace gyre::cpu
