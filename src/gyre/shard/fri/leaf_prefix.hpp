#pragma once

#include <span>
#include <vector>

#include "gyre/shard/table.hpp"

namespace gyre::shard {

// The first columns of a tree's leaves, hashed while later ones are still on their way from other
// ranks. Its lists of tables are in the leaves' order, which ascends in height.
class LeafPrefix {
 public:
  explicit LeafPrefix(Hash hash) : hash_(hash) {}

  // Hashes what it can of the first `n_arrived` columns. The tables are resident, so it calls no
  // other rank.
  void absorb(Rank& rank, std::span<const TableView> tables, size_t n_arrived);

  // What is left to hash, for Ops::hash_rows.
  struct Rest {
    RowHashing how;
    std::vector<TableView> tables;
  };
  // That is everything, if a shorter table has come in before those that were hashed.
  Rest rest_of(std::span<const TableView> tables) const;

 private:
  Rest rest_before(std::span<const TableView> tables, size_t end) const;

  Hash hash_;
  uint32_t n_columns_ = 0;
  TableView last_;  // The last column that was hashed.
  Table states_;    // They lie as it does.
};

}  // namespace gyre::shard
