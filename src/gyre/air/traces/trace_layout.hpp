#pragma once

// What every backend needs to validate and read a caller's trace.

#include <span>

#include "gyre/air/traces/trace_view.hpp"
#include "gyre/math/field.hpp"

namespace gyre {

// The contiguous runs that make up a trace: its columns, or its rows if row-major.
struct TraceRuns {
  size_t count = 0;
  size_t length = 0;
  size_t stride = 0;
};

TraceRuns runs_of(const TraceView& trace);

// Refuses a null pointer, overlapping runs, and a height that is not a power of two in range. Over
// M31 a table's extension at least doubles it, so only other values may fill the largest domain.
void require_well_formed(const TraceView& trace, Field field = Field::kM31, bool is_table = true);

// The same at any height.
void require_addressable(const TraceView& trace, Field field);

// Copies a trace in host memory to columns of integers that are `stride` apart. That drains a
// packed one.
void copy_in_execution_order(const TraceView& trace, uint32_t* columns, size_t stride);

// Refuses the value at `position` in run `run`, by its row and column.
[[noreturn]] void fail_unreduced(const TraceView& trace, Field field, size_t run, size_t position);

bool all_canonical(std::span<const uint32_t> values, Field field = Field::kM31);

// Refuses the first value at or above the modulus in a trace in host memory.
void require_canonical(const TraceView& trace, Field field = Field::kM31);

}  // namespace gyre
