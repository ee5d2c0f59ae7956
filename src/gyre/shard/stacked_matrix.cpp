#include "gyre/shard/stacked_matrix.hpp"

#include <algorithm>

#include "gyre/hal/trace_layout.hpp"

namespace gyre::shard {
namespace {

void import_ranges(Rank& rank, std::span<const TraceView> ranges, MatrixView out) {
  size_t first = 0;
  for (const TraceView& range : ranges) {
    require_well_formed(range, Field::kBabyBear);
    rank.ops().import(range, out.columns(first, range.n_columns),
                      [](uint32_t /*first*/, uint32_t /*count*/) {}, {Field::kBabyBear});
    first += range.n_columns;
  }
}

}  // namespace

StackedMatrix::StackedMatrix(Rank& rank, uint32_t log_chunk, uint32_t log_rows, uint32_t n_columns)
    : log_chunk_(log_chunk),
      log_rows_(log_rows),
      n_columns_(n_columns),
      cells_(rank.ops().pool(), size_t{n_columns} << log_rows) {}

void StackedMatrix::add(Rank& rank, std::span<const TraceView> ranges, uint32_t log_rows) {
  uint32_t width = 0;
  for (const TraceView& range : ranges) width += static_cast<uint32_t>(range.n_columns);
  const uint32_t log_lifted = std::max(log_rows, log_chunk_);
  const MatrixView stacked{cells_.data() + n_used_, size_t{1} << log_lifted, width, log_lifted};
  n_used_ += size_t{width} << log_lifted;
  parts_.push_back({stacked, stacked});
  if (log_rows == log_lifted || width == 0) return import_ranges(rank, ranges, stacked);

  Matrix table(rank.ops().pool(), width, log_rows);
  import_ranges(rank, ranges, table.view());
  const MatrixView repeated = repeated_.emplace_back(rank.ops().pool(), width, log_lifted).view();
  lift(rank, table.view(), false, stacked);
  lift(rank, table.view(), true, repeated);
  parts_.back().repeated = repeated;
}

void StackedMatrix::lift(Rank& rank, ConstMatrixView table, bool repeats, MatrixView out) const {
  std::vector<BabyBear> matrix(out.n_rows() * table.n_rows());
  for (size_t i = 0; i < (repeats ? out.n_rows() : table.n_rows()); ++i) {
    const size_t row = repeats ? i : i << (log_chunk_ - table.log_rows);
    matrix[row * table.n_rows() + (i & (table.n_rows() - 1))] = BabyBear::one();
  }
  const ChunkMap map{.in = table,
                     .n_outputs = 1U << log_chunk_,
                     .out = out.data,
                     .column_stride = out.stride,
                     .output_stride = 1,
                     .chunk_stride = 1};
  rank.ops().map_chunks(table.log_rows, matrix, {&map, 1});
}

void StackedMatrix::finish(Rank& rank) {
  rank.ops().clear(cells_.data() + n_used_, cells_.size() - n_used_);
}

}  // namespace gyre::shard
