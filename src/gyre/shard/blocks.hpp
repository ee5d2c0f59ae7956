#pragma once

// Reading a table's rows, wherever they are. All ranks read together, each its own block.

#include <map>
#include <span>
#include <vector>

#include "gyre/shard/cut.hpp"
#include "gyre/shard/table.hpp"

namespace gyre::shard {

// Some rows on this rank's device. `owned` is empty if they were there already.
struct Rows {
  Matrix owned;
  ConstMatrixView view{};
};

// For each rank, its block in this turn.
std::vector<Block> blocks_in_turn(const Rank& rank, Cut cut, uint32_t turn);
std::vector<Piece> pieces_of(std::span<const Block> blocks, size_t n_columns);

// The table must keep its rows, and the view must be of all of them or of whole bands.
ConstPages pages_of(TableView table);

// Whether every rank holds its own of the blocks, so that `fetch` has nothing to do.
bool is_at_hand(TableView table, std::span<const Block> blocks);
// Brings each rank its own of the blocks, which are all of one size.
Rows fetch(Rank& rank, TableView table, std::span<const Block> blocks);
Rows fetch_whole(Rank& rank, TableView table);

// A block for each rank, and where this rank's goes.
struct BlockTarget {
  std::vector<Block> blocks;
  MatrixView out{};
};

// Fills the targets, which are all of one size, with the polynomials' values on a canonical domain
// or a subgroup.
void evaluate_blocks(Rank& rank, const Polynomials& polynomials,
                     std::span<const BlockTarget> targets);

// Ops::transform, a slice of the columns at a time.
void transform(Rank& rank, const Transform& job);

// How many columns of this height make a batch that has the device's scratch memory to itself.
size_t columns_in_batch(const Rank& rank, uint32_t log_rows);

// Reads tables of mixed heights for one turn of some work. Making one checks for a stop.
class BlockReader : public Immovable {
 public:
  BlockReader(Rank& rank, Cut cut, uint32_t turn)
      : rank_(rank), blocks_(blocks_in_turn(rank, cut, turn)) {
    rank.check_stop();
  }
  ~BlockReader() { rank_.ops().spill_pool().page_out(); }

  Block block() const { return blocks_[rank_.index()]; }

  // This turn's block of the table, or the two rows that it is lifted from. What must be fetched is
  // fetched once for all of a table's columns.
  ConstMatrixView read(TableView table);
  // The height of what `read` gives.
  uint32_t log_rows_of(TableView table) const;
  // For each rank, the block of the table's storage that `read` gives it.
  std::vector<Block> blocks_of_storage(TableView table) const;
  std::vector<const uint32_t*> read_columns(std::span<const TableView> columns);

  // This turn's block, `steps` rows further on in execution order.
  Matrix read_shifted(TableView table, int32_t steps);

 private:
  Rank& rank_;
  std::vector<Block> blocks_;
  std::map<std::pair<const Storage*, Block>, Rows> fetched_;
};

// An FFT's top layers act on whole blocks of rows, so they are a small matrix. That is how one
// column's FFT is split over ranks or passes, with its rows moving twice however many there are.
// The next three functions give those layers.

// The matrix has a row for each of the blocks of a canonical domain or a subgroup. The row folds
// 2^log_parts runs of coefficients into those of the polynomial that has the same values on the
// block.
std::vector<uint32_t> folding_matrix(Field field, std::span<const Block> blocks,
                                     uint32_t log_parts);

// The inverse of that matrix over M31, for all 2^log_blocks blocks of a domain.
std::vector<uint32_t> unfolding_matrix(Domain domain, uint32_t log_blocks);

// A polynomial's value at a point is the sum, with these weights, of the values there of the
// polynomials that agree with it on each block of its domain.
QM31 weight_at(const CirclePoint<QM31>& point, Domain domain, Block block);

}  // namespace gyre::shard
