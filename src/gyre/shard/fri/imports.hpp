#pragma once

// From a caller's trace over M31 to tables. A trace is some ranges of columns, side by side.

#include <span>

#include "gyre/shard/table.hpp"

namespace gyre::shard {

// Always a copy.
Table upload(Rank& rank, std::span<const TraceView> ranges);

struct ExtendedTrace {
  Table values;  // May borrow the caller's memory, or be empty if it was not asked for.
  Table extension;
};

// Extends the first columns while the later ones are still on their way.
ExtendedTrace import_and_extend(Rank& rank, std::span<const TraceView> ranges, uint32_t log_blowup,
                                bool keeps_values = true);

// For the columns of Ops::import_loose.
ExtendedTrace extend_loose(Rank& rank, std::span<const uint32_t* const> columns, uint32_t log_rows,
                           uint32_t log_blowup, bool keeps_values);

}  // namespace gyre::shard
