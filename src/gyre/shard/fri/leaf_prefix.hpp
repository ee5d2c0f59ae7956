#pragma once

#include "gyre/shard/table.hpp"

namespace gyre::shard {

// The first columns of a tree's leaves, hashed while their table's other columns are still on
// their way from other ranks. That table must be the first of the tree's shortest.
class LeafPrefix {
 public:
  explicit LeafPrefix(Hash hash) : hash_(hash) {}

  // Hashes what it can of the table's first `n_arrived` columns, which the rank keeps.
  void absorb(Rank& rank, const Table& table, size_t n_arrived);

  uint32_t n_columns() const { return n_columns_; }
  // The hashers' states after those columns, which lie as the table does.
  TableView states() const { return states_.view(); }

 private:
  Hash hash_;
  uint32_t n_columns_ = 0;
  Table states_;
};

}  // namespace gyre::shard
