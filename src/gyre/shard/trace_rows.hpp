#pragma once

// Importing the part of a caller's trace that is one rank's. A trace is some ranges of columns side
// by side, and an error names a cell by its place in its range.

#include <span>

#include "gyre/shard/pages.hpp"

namespace gyre::shard {

// Refuses ranges that are not well formed. There is at least one, and all have one height.
uint32_t log_rows_of(std::span<const TraceView> ranges, Field field);
size_t n_columns_of(std::span<const TraceView> ranges);

// Imports as many whole columns as `out` has, from `first_column` on. `ready` is as for
// Ops::import, and counts the columns of `out`.
void import_columns(Rank& rank, std::span<const TraceView> ranges, size_t first_column,
                    MatrixView out, Import how, const Ops::ColumnsReady& ready = {});

// Imports one block of the stored order of a trace over M31.
void import_block(Rank& rank, std::span<const TraceView> ranges, Block block, MatrixView out);

// Imports this rank's pages of a trace over BabyBear.
void import_pages(Rank& rank, std::span<const TraceView> ranges, Pages out);

}  // namespace gyre::shard
