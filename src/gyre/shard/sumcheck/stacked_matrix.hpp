#pragma once

#include <span>
#include <vector>

#include "gyre/shard/sumcheck/vectors.hpp"
#include "gyre/shard/table.hpp"

namespace gyre::shard {

// Tables over BabyBear with their columns laid end to end, and cut into columns of one height.
// Tables are added by falling height. One shorter than a chunk is spread out over it with zeros.
class StackedMatrix {
 public:
  struct Part {
    ConstPages stacked;
    ConstPages repeated;  // The same, but a short table fills its chunk with copies.
  };

  StackedMatrix(Rank& rank, uint32_t log_chunk, uint32_t log_rows, uint32_t n_columns);

  // A table is some ranges of columns, side by side.
  void add(Rank& rank, std::span<const TraceView> ranges, uint32_t log_rows);
  // Fills the rest with zeros.
  void finish(Rank& rank);

  TableView view() const { return table_.view(); }
  // How SWIRL's tables, and all that is indexed by their rows, are dealt out. Because the same bits
  // of an index select the rank in every table, the stacked matrix and the leaves of the fraction
  // tree are built without moving data.
  Paging paging() const { return paging_; }
  const Part& part(size_t index) const { return parts_[index]; }

 private:
  void import_short(Rank& rank, std::span<const TraceView> ranges, uint32_t log_rows,
                    Pages stacked);
  void lift(Rank& rank, ConstMatrixView table, bool repeats, MatrixView out) const;

  uint32_t log_chunk_;
  Paging paging_;
  Buffer<uint32_t> cells_;  // This rank's pages.
  Table table_;
  size_t n_used_ = 0;  // The cells that are filled, over all ranks.
  std::vector<Part> parts_;
  std::vector<Matrix> copies_;  // Of tables that are too short to split, or that are repeated.
};

// Σ weight · column over the matrices, which lie alike, with each chunk then multiplied by a
// matrix.
SharedVector combine_stacked(Rank& rank, std::span<const StackedMatrix* const> matrices,
                             std::span<const Quartic> weights,
                             std::span<const BabyBear> chunk_matrix);

}  // namespace gyre::shard
