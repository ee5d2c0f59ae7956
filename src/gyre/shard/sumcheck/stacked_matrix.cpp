#include "gyre/shard/sumcheck/stacked_matrix.hpp"

#include <algorithm>

#include "gyre/air/traces/trace_layout.hpp"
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

StackedMatrix::StackedMatrix(Rank& rank, uint32_t log_chunk, uint32_t log_rows,
                             std::span<const Source> tables, Keeping keeping)
    : log_chunk_(log_chunk),
      paging_(paging_of_traces(rank, log_chunk, log_rows)),
      log_own_rows_(log_rows - paging_.log_ranks),
      log_block_(log_own_rows_) {
  const auto n_cells_of = [&](const Source& table) {
    return n_columns_of(table.ranges) << std::max(table.log_rows, log_chunk);
  };
  size_t n_cells = 0;
  for (const Source& table : tables) {
    for (const TraceView& range : table.ranges) {
      require_well_formed(range, Field::kBabyBear, /*is_table=*/false);
    }
    n_cells += n_cells_of(table);
  }
  n_columns_ = static_cast<uint32_t>(divide_up(n_cells, size_t{1} << log_rows));
  if (keeping == Keeping::kBorrowed && may_borrow(rank)) borrow_tallest(rank, tables);
  const size_t n_own = (size_t{n_columns_} << log_own_rows_) - n_borrowed_;
  cells_ = {rank.pool_for(n_own), n_own};
  if (!borrows()) {
    table_ = Table(ConstPages{
        {cells_.data(), size_t{1} << log_own_rows_, n_columns_, log_own_rows_}, paging_});
  }
  GlobalRow next{0};
  for (const Source& table : tables.subspan(parts_.size())) {
    add_copy(rank, table, next);
    next.index += n_cells_of(table);
  }
  const size_t n_used = paging_.n_held(rank.index(), next.index);
  rank.ops().clear(cells_.data() + n_used, n_own - n_used);
}

// Work on the matrix is listed block by block, so short tables cost less to copy.
void StackedMatrix::borrow_tallest(Rank& rank, std::span<const Source> tables) {
  constexpr uint32_t kLogMostBlocks = 6;
  for (const auto& [ranges, log_rows] : tables) {
    if (ranges.size() != 1 || log_rows < log_chunk_ + 2 ||
        log_rows + kLogMostBlocks < log_own_rows_) {
      return;
    }
    const std::optional<ConstMatrixView> columns = rank.ops().borrow(ranges[0], Field::kBabyBear);
    if (!columns) return;
    parts_.push_back({{*columns},
                      {*columns},
                      ranges[0].is_montgomery ? WordForm::kMontgomery : WordForm::kIntegers});
    n_borrowed_ += size_t{columns->n_columns} << log_rows;
    log_block_ = log_rows;
  }
}

// `first` counts the cells that are not borrowed.
void StackedMatrix::add_copy(Rank& rank, const Source& table, GlobalRow first) {
  const auto width = static_cast<uint32_t>(n_columns_of(table.ranges));
  const uint32_t log_lifted = std::max(table.log_rows, log_chunk_);
  const Paging paging = paging_.for_rows(log_lifted);
  const bool is_copied = paging_.is_split() && !paging.is_split();
  uint32_t* cells = is_copied
                        ? copies_.emplace_back(rank.ops().pool(), width, log_lifted).view().data
                        : cells_.data() + (first.index >> paging.log_ranks);
  const uint32_t log_own = log_lifted - paging.log_ranks;
  const Pages stacked{{cells, size_t{1} << log_own, width, log_own}, paging};
  parts_.push_back({stacked, stacked});
  if (width == 0) return;

  if (table.log_rows == log_lifted) {
    import_pages(rank, table.ranges, stacked);
  } else {
    import_short(rank, table, stacked);
  }
  if (!is_copied) return;
  std::vector<RegionCopy> copies;
  add_own_share(copies, rank, paging_, {cells, 0, size_t{width} << log_lifted}, first, 1,
                {cells_.data(), 0, cells_.size()});
  rank.ops().copy(copies);
}

void StackedMatrix::import_short(Rank& rank, const Source& source, Pages stacked) {
  const uint32_t width = stacked.local.n_columns;
  Matrix table(rank.ops().pool(), width, source.log_rows);
  import_pages(rank, source.ranges, {table.view()});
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

void StackedMatrix::for_each_stretch(size_t first_column, size_t count, const Visit& visit) const {
  const size_t begin = first_column << log_own_rows_;
  const size_t end = (first_column + count) << log_own_rows_;
  size_t first = 0;
  const auto visit_overlap = [&](ConstMatrixView cells, WordForm form) {
    const size_t n_cells = cells.n_columns * cells.n_rows();
    const size_t from = (std::clamp(begin, first, first + n_cells) - first) >> cells.log_rows;
    const size_t to = (std::clamp(end, first, first + n_cells) - first) >> cells.log_rows;
    if (from != to) visit(cells.columns(from, to - from), form);
    first += n_cells;
  };
  for (auto part = parts_.begin(); first < n_borrowed_; ++part) {
    visit_overlap(part->stacked.local, part->form);
  }
  const auto n_blocks = static_cast<uint32_t>(cells_.size() >> log_block_);
  visit_overlap({cells_.data(), size_t{1} << log_block_, n_blocks, log_block_},
                WordForm::kMontgomery);
}

Planes combine_stacked(Rank& rank, std::span<const StackedMatrix* const> matrices,
                       std::span<const Quartic> weights, std::span<const BabyBear> chunk_matrix) {
  const Paging paging = matrices.front()->paging();
  const uint32_t log_size = matrices.front()->log_rows() - paging.log_ranks;
  uint32_t log_block = log_size;
  for (const StackedMatrix* matrix : matrices) log_block = std::min(log_block, matrix->log_block());

  std::vector<LinearCombination> blocks(size_t{1} << (log_size - log_block));
  size_t n_listed = 0;
  for (const StackedMatrix* matrix : matrices) {
    matrix->for_each_stretch(0, matrix->n_columns(), [&](ConstMatrixView cells, WordForm form) {
      for (size_t column = 0; column < cells.n_columns; ++column) {
        const Quartic weight = scaled(weights[n_listed / blocks.size()], form);
        for (size_t row = 0; row < cells.n_rows(); row += size_t{1} << log_block) {
          blocks[n_listed++ % blocks.size()].add(cells.column(column) + row, weight);
        }
      }
    });
  }
  Planes sum = make_vector(rank, size_t{1} << log_size);
  std::vector<Combination> combinations;
  combinations.reserve(blocks.size());
  for (size_t i = 0; i < blocks.size(); ++i) {
    combinations.push_back(
        blocks[i].into(sum.view().slice(i << log_block, size_t{1} << log_block)));
  }
  combine(rank, combinations);
  Planes mapped = make_vector(rank, sum.size());
  map_each_chunk(rank, chunk_matrix, sum.view().as_matrix(0, log_size),
                 mapped.view().as_matrix(0, log_size));
  return mapped;
}

}  // namespace gyre::shard
