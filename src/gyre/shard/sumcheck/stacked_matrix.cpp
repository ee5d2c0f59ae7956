#include "gyre/shard/sumcheck/stacked_matrix.hpp"

#include <algorithm>

#include "gyre/shard/blocks.hpp"
#include "gyre/shard/trace_rows.hpp"

namespace gyre::shard {
namespace {

// Tables below a cycle are replicated, and so is a vector once its pages are used up. A cycle of
// 2^13 rows keeps both small.
Paging paging_of_traces(const Rank& rank, uint32_t log_chunk, uint32_t log_stacked_rows) {
  constexpr uint32_t kLogBestCycle = 13;
  constexpr uint32_t kLogLeastCycles = 8;
  if (rank.n_ranks() == 1) return {};
  const uint32_t log_least =
      std::max(rank.strategy().log_least_page, log_chunk + 2) + rank.log_ranks();
  const uint32_t log_cycle = std::max(
      log_least, std::clamp(log_stacked_rows, kLogLeastCycles, kLogBestCycle + kLogLeastCycles) -
                     kLogLeastCycles);
  return Paging{rank.log_ranks(), log_cycle - rank.log_ranks()}.for_rows(log_stacked_rows);
}

}  // namespace

StackedMatrix::StackedMatrix(Rank& rank, uint32_t log_chunk, uint32_t log_rows, uint32_t n_columns)
    : log_chunk_(log_chunk), paging_(paging_of_traces(rank, log_chunk, log_rows)) {
  const uint32_t log_own = log_rows - paging_.log_ranks;
  cells_ = {rank.pool_for(size_t{n_columns} << log_own), size_t{n_columns} << log_own};
  table_ = Table(ConstPages{{cells_.data(), size_t{1} << log_own, n_columns, log_own}, paging_});
}

void StackedMatrix::add(Rank& rank, std::span<const TraceView> ranges, uint32_t log_rows) {
  const auto width = static_cast<uint32_t>(n_columns_of(ranges));
  const uint32_t log_lifted = std::max(log_rows, log_chunk_);
  const size_t n_cells = size_t{width} << log_lifted;
  const GlobalRow first{std::exchange(n_used_, n_used_ + n_cells)};
  const Paging paging = paging_.for_rows(log_lifted);
  const bool is_copied = paging_.is_split() && !paging.is_split();
  uint32_t* cells = is_copied
                        ? copies_.emplace_back(rank.ops().pool(), width, log_lifted).view().data
                        : cells_.data() + (first.index >> paging.log_ranks);
  const uint32_t log_own = log_lifted - paging.log_ranks;
  const Pages stacked{{cells, size_t{1} << log_own, width, log_own}, paging};
  parts_.push_back({stacked, stacked});
  if (width == 0) return;

  log_rows_of(ranges, Field::kBabyBear);
  if (log_rows == log_lifted) {
    import_pages(rank, ranges, stacked);
  } else {
    import_short(rank, ranges, log_rows, stacked);
  }
  if (!is_copied) return;
  std::vector<RegionCopy> copies;
  add_own_share(copies, rank, paging_, {cells, 0, n_cells}, first, 1,
                {cells_.data(), 0, cells_.size()});
  rank.ops().copy(copies);
}

void StackedMatrix::import_short(Rank& rank, std::span<const TraceView> ranges, uint32_t log_rows,
                                 Pages stacked) {
  const uint32_t width = stacked.local.n_columns;
  Matrix table(rank.ops().pool(), width, log_rows);
  import_pages(rank, ranges, {table.view()});
  const MatrixView repeated = copies_.emplace_back(rank.ops().pool(), width, log_chunk_).view();
  lift(rank, table.view(), false, stacked.local);
  lift(rank, table.view(), true, repeated);
  parts_.back().repeated = {repeated};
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
  const size_t n_used = paging_.n_held(rank.index(), n_used_);
  rank.ops().clear(cells_.data() + n_used, cells_.size() - n_used);
}

SharedVector combine_stacked(Rank& rank, std::span<const StackedMatrix* const> matrices,
                             std::span<const Quartic> weights,
                             std::span<const BabyBear> chunk_matrix) {
  LinearCombination columns;
  auto weight = weights.begin();
  uint32_t log_size = 0;
  for (const StackedMatrix* matrix : matrices) {
    const ConstMatrixView own = pages_of(matrix->view()).local;
    for (size_t i = 0; i < own.n_columns; ++i) columns.add(own.column(i), *weight++);
    log_size = own.log_rows;
  }
  const Planes sum = combine(rank, columns, size_t{1} << log_size);
  Planes mapped = make_vector(rank, sum.size());
  map_each_chunk(rank, chunk_matrix, sum.view().as_matrix(0, log_size),
                 mapped.view().as_matrix(0, log_size));
  return SharedVector(std::move(mapped), matrices.front()->paging());
}

}  // namespace gyre::shard
