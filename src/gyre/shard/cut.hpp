#pragma once

// Which of a table's rows each rank holds, and in what order it works through them.

#include "gyre/math/circle.hpp"
#include "gyre/math/matrix_view.hpp"

namespace gyre::shard {

// The index-th of 2^log_count equal runs of some rows.
struct Block {
  uint32_t log_count = 0;
  uint32_t index = 0;

  // Its number in a heap of all blocks, which is how Domain and the twiddles name it.
  uint32_t node() const { return (1U << log_count) + index; }
  // The points of the domain that its rows lie on.
  Domain of(Domain domain) const {
    return {domain.log_size - log_count, (domain.node << log_count) + index};
  }
  template <class Word>
  MatrixViewOf<Word> of(MatrixViewOf<Word> rows) const {
    return rows.block(rows.log_rows - log_count, index);
  }

  // A block of this block, as one of all the rows.
  Block part(Block inner) const {
    return {log_count + inner.log_count, (index << inner.log_count) + inner.index};
  }
  // The block that holds this one when the rows are cut into at most 2^log_most.
  Block enclosing(uint32_t log_most) const {
    return log_count <= log_most ? *this : Block{log_most, index >> (log_count - log_most)};
  }
  // The block of a column of 2^log_rows rows that this one is lifted from. It has two rows or more.
  Block lifted_from(uint32_t log_rows) const { return enclosing(log_rows == 0 ? 0 : log_rows - 1); }

  auto operator<=>(const Block&) const = default;
};

// How a table's rows are shared out. The rows form equal *bands*. Each rank holds an equal run of
// every band, called a *page*, and works through that page in one or more *passes*, a block in
// each.
//
// A low-degree extension has a band for each multiple of its trace's height. So every rank has its
// part of the first band, which is all that samples and quotients read.
//
// With 2 bands, 2 ranks and 2 passes, the table's 8 blocks are taken as follows:
//
//   rank  0 0 1 1 0 0 1 1
//   turn  0 1 0 1 2 3 2 3
struct Cut {
  uint32_t log_bands = 0;
  uint32_t log_ranks = 0;  // Zero if every rank has all the rows.
  uint32_t log_passes = 0;

  bool is_whole() const { return log_ranks == 0 && log_passes == 0; }
  uint32_t log_blocks() const { return log_bands + log_ranks + log_passes; }
  // A rank takes one block in each turn.
  uint32_t n_turns() const { return 1U << (log_bands + log_passes); }

  Block block(uint32_t rank, uint32_t turn) const {
    return Block{log_bands, turn >> log_passes}
        .part({log_ranks, rank & ((1U << log_ranks) - 1)})
        .part({log_passes, turn & ((1U << log_passes) - 1)});
  }

  Cut with_bands(uint32_t log_count) const {
    return is_whole() ? Cut{} : Cut{log_count, log_ranks, log_passes};
  }

  auto operator<=>(const Cut&) const = default;
};

}  // namespace gyre::shard
