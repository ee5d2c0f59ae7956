#pragma once

// shard/fri/ has the work on tables that only Circle STARKs need: importing and extending traces
// (this file), Merkle trees, quotients and FRI's folds. All of it is over M31, in Stwo's row order.
//
// A caller's trace is some ranges of columns, side by side.

#include <span>

#include "gyre/shard/fri/leaf_prefix.hpp"
#include "gyre/shard/table.hpp"

namespace gyre::shard {

// The result is a copy, and never borrows the caller's memory.
Table upload(Rank& rank, std::span<const TraceView> ranges);
Table borrow_or_upload(Rank& rank, std::span<const TraceView> ranges);

struct ExtendedTrace {
  Table values;  // May borrow the caller's memory, or be empty if it was not asked for.
  Table extension;
};

// Extends the first columns while the later ones are still on their way. Ranks that exchange
// columns also hash them into the prefix, if there is one.
ExtendedTrace import_and_extend(Rank& rank, std::span<const TraceView> ranges, uint32_t log_blowup,
                                bool keeps_values = true, LeafPrefix* prefix = nullptr);

// The same for columns that are separate arrays, as Ops::import_loose takes them.
ExtendedTrace extend_loose(Rank& rank, std::span<const uint32_t* const> columns, uint32_t log_rows,
                           uint32_t log_blowup, bool keeps_values);

}  // namespace gyre::shard
