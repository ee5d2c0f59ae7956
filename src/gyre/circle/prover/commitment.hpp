#pragma once

#include "gyre/circle/layout.hpp"
#include "gyre/shard/merkle_tree.hpp"

namespace gyre::circle {

// One of the proof's trees, with the low-degree extensions of its columns.
struct Commitment {
  shard::TableList extensions;
  shard::MerkleTree tree;

  Commitment() = default;
  Commitment(shard::Rank& rank, const StarkLayout& layout, shard::TableList extended)
      : extensions(std::move(extended)),
        tree(shard::MerkleTree::of_rows(rank, layout.settings.hash, extensions.views(),
                                        layout.log_leaves())) {}
};

// For each tree, its columns.
using TreeColumns = std::vector<const shard::TableList*>;

inline shard::TableView column_of(const TreeColumns& trees, ColumnId id) {
  return trees[id.tree]->columns()[id.column];
}

}  // namespace gyre::circle
