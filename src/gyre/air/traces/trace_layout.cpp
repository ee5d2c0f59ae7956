#include "gyre/air/traces/trace_layout.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include "gyre/air/traces/packed_trace.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/base/threads.hpp"
#include "gyre/math/circle.hpp"
#include "gyre/math/row_order.hpp"

namespace gyre {

TraceRuns runs_of(const TraceView& trace) {
  const bool by_column = trace.layout == Layout::kColumnMajor;
  const size_t length = by_column ? trace.n_rows : trace.n_columns;
  return {by_column ? trace.n_columns : trace.n_rows, length,
          trace.stride == 0 ? length : trace.stride};
}

void require_well_formed(const TraceView& trace, Field field, bool is_table) {
  const size_t least_rows = field == Field::kM31 ? 2 : 1;
  const uint32_t log_most_rows = kMaxLogDomainSize - (field == Field::kM31 && is_table ? 1 : 0);
  require_addressable(trace, field);
  if (trace.n_rows < least_rows || !std::has_single_bit(trace.n_rows) ||
      trace.n_rows > size_t{1} << log_most_rows) {
    fail_input("the trace has {}, but a height is a power of two from {} to 2^{}",
               counted(trace.n_rows, "row"), least_rows, log_most_rows);
  }
}

void require_addressable(const TraceView& trace, Field field) {
  if ((trace.data == nullptr && trace.packed == nullptr) || trace.n_columns == 0) {
    fail_input("the trace has no data");
  }
  if (trace.is_montgomery && field == Field::kM31) fail_input("M31 has no Montgomery form");
  const TraceRuns runs = runs_of(trace);
  if (runs.stride < runs.length) {
    fail_input("the trace's stride is {}, but must be at least {}", runs.stride, runs.length);
  }
}

void copy_in_execution_order(const TraceView& trace, uint32_t* columns, size_t stride) {
  if (trace.packed != nullptr) return trace.packed->drain_into(columns, stride);
  constexpr size_t kChunk = 1024;  // Of a row-major trace, so many rows stay in the cache.
  const bool by_column = trace.layout == Layout::kColumnMajor;
  const size_t gap = runs_of(trace).stride;
  const uint32_t log_rows = floor_log2(trace.n_rows);
#pragma omp parallel for num_threads(usable_threads_if(trace.n_rows > kChunk))
  for (size_t first = 0; first < trace.n_rows; first += kChunk) {
    for (size_t column = 0; column < trace.n_columns; ++column) {
      for (size_t row = first; row < std::min(first + kChunk, trace.n_rows); ++row) {
        const size_t at = trace.order == RowOrder::kStored
                              ? to_stored({static_cast<uint32_t>(row)}, log_rows).index
                              : row;
        const uint32_t word = trace.data[by_column ? column * gap + at : at * gap + column];
        columns[column * stride + row] = trace.is_montgomery ? BabyBear{word}.integer() : word;
      }
    }
  }
}

void fail_unreduced(const TraceView& trace, Field field, size_t run, size_t position) {
  const bool by_column = trace.layout == Layout::kColumnMajor;
  fail_input("the value in row {} of column {} is not below the modulus {}",
             by_column ? position : run, by_column ? run : position, modulus_of(field));
}

bool all_canonical(std::span<const uint32_t> values, Field field) {
  // Bit 31 of x or of x + gap is set just when x is at or above the modulus.
  const uint32_t gap = (1U << 31) - modulus_of(field);
  uint32_t bits = 0;
  const size_t count = values.size();
#pragma omp simd reduction(| : bits)
  for (size_t i = 0; i < count; ++i) bits |= values[i] | (values[i] + gap);
  return bits >> 31 == 0;
}

void require_canonical(const TraceView& trace, Field field) {
  constexpr size_t kChunk = size_t{1} << 16;
  const TraceRuns runs = runs_of(trace);
  const size_t n_chunks = divide_up(runs.length, kChunk);
  size_t first_bad = std::numeric_limits<size_t>::max();
#pragma omp parallel for collapse(2) reduction(min : first_bad) \
    num_threads(usable_threads_if(runs.count* runs.length > kChunk))
  for (size_t run = 0; run < runs.count; ++run) {
    for (size_t chunk = 0; chunk < n_chunks; ++chunk) {
      const uint32_t* values = trace.data + run * runs.stride;
      const size_t end = std::min(runs.length, (chunk + 1) * kChunk);
      if (all_canonical({values + chunk * kChunk, values + end}, field)) continue;
      const uint32_t* bad = std::find_if(values + chunk * kChunk, values + end,
                                         [field](uint32_t x) { return x >= modulus_of(field); });
      first_bad = std::min(first_bad, run * runs.length + static_cast<size_t>(bad - values));
    }
  }
  if (first_bad != std::numeric_limits<size_t>::max()) {
    fail_unreduced(trace, field, first_bad / runs.length, first_bad % runs.length);
  }
}

}  // namespace gyre
