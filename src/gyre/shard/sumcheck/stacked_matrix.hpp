#pragma once

#include <functional>
#include <span>
#include <vector>

#include "gyre/shard/sumcheck/vectors.hpp"
#include "gyre/shard/table.hpp"

namespace gyre::shard {

// Tables over BabyBear with their columns laid end to end, and cut into columns of one height. A
// table that is shorter than a chunk is spread out over it with zeros.
class StackedMatrix {
 public:
  // Some ranges of columns, side by side.
  struct Source {
    std::vector<TraceView> ranges;
    uint32_t log_rows = 0;
  };

  struct Part {
    ConstPages stacked;
    ConstPages repeated;  // The same, but a short table fills its chunk with copies.
    WordForm form = WordForm::kMontgomery;
  };

  // With kBorrowed, the tallest tables may be read where they lie, and must outlive the matrix.
  enum class Keeping { kCopied, kBorrowed };

  // Whether the ranks would borrow a tall table that lies suitably.
  static bool may_borrow(const Rank& rank) {
    return rank.n_ranks() == 1 && !rank.strategy().is_lean();
  }

  // The tables fall in height.
  StackedMatrix(Rank& rank, uint32_t log_chunk, uint32_t log_rows, std::span<const Source> tables,
                Keeping keeping);

  uint32_t n_columns() const { return n_columns_; }
  uint32_t log_rows() const { return log_own_rows_ + paging_.log_ranks; }
  // How SWIRL's tables, and all that is indexed by their rows, are dealt out. Because the same bits
  // of an index select the rank in every table, the stacked matrix and the leaves of the fraction
  // tree are built without moving data.
  Paging paging() const { return paging_; }
  const Part& part(size_t index) const { return parts_[index]; }

  // Only a matrix that borrows nothing is a table.
  bool borrows() const { return n_borrowed_ != 0; }
  TableView view() const { return table_.view(); }

  // Calls `visit` for the stretches of this rank's cells that make up some columns, in order. Each
  // is a whole number of *blocks*, of which every column has the same power of two.
  using Visit = std::function<void(ConstMatrixView cells, WordForm form)>;
  void for_each_stretch(size_t first_column, size_t count, const Visit& visit) const;
  uint32_t log_block() const { return log_block_; }

 private:
  void borrow_tallest(Rank& rank, std::span<const Source> tables);
  void add_copy(Rank& rank, const Source& table, GlobalRow first);
  void import_short(Rank& rank, const Source& source, Pages stacked);
  void lift(Rank& rank, ConstMatrixView table, bool repeats, MatrixView out) const;

  uint32_t log_chunk_;
  Paging paging_;
  uint32_t log_own_rows_;
  uint32_t log_block_;
  uint32_t n_columns_ = 0;
  size_t n_borrowed_ = 0;   // The first so many cells.
  Buffer<uint32_t> cells_;  // This rank's pages of the others.
  Table table_;
  std::vector<Part> parts_;
  std::vector<Matrix> copies_;  // Of tables that are too short to split, or that are repeated.
};

// This rank's pages of Σ weight · column over the matrices, which lie alike, with each chunk then
// multiplied by a matrix.
Planes combine_stacked(Rank& rank, std::span<const StackedMatrix* const> matrices,
                       std::span<const Quartic> weights, std::span<const BabyBear> chunk_matrix);

}  // namespace gyre::shard
