#pragma once

#include "gyre/circle/tree_layout.hpp"
#include "gyre/shard/fri/merkle_tree.hpp"

namespace gyre::circle {

// One of the proof's trees, with the low-degree extensions of its columns.
struct Commitment {
  shard::TableList extensions;
  uint32_t log_leaves = 0;
  shard::MerkleTree tree;
  // The columns on their trace domain, which wait for the lookups that read them and are then
  // dropped. A table whose values were not kept has no rows here.
  mutable shard::TableList values;

  Commitment() = default;
  Commitment(shard::Rank& rank, Hash hash, shard::TableList extended, uint32_t log_size,
             const shard::LeafPrefix* prefix = nullptr)
      : extensions(std::move(extended)),
        log_leaves(extensions.columns().empty() ? 0 : log_size),
        tree(shard::MerkleTree::of_rows(rank, hash, extensions.views(), log_size, prefix)) {}
  Commitment(shard::Rank& rank, const TreeLayout& layout, shard::TableList extended)
      : Commitment(rank, layout.settings.hash, std::move(extended), layout.log_leaves()) {}
};

// For each tree, its columns.
using TreeColumns = std::vector<const shard::TableList*>;

inline TreeColumns extensions_of(std::span<const Commitment* const> commitments) {
  return map_vector(commitments, [](const Commitment* tree) { return &tree->extensions; });
}

inline shard::TableView column_of(const TreeColumns& trees, ColumnId id) {
  return trees[id.tree]->columns()[id.column];
}

// The first `rows` points of an extension, which determine it.
inline Domain determining_domain(uint32_t log_rows, uint32_t log_blowup) {
  return Domain::canonical(log_rows + log_blowup).head(log_rows);
}

// Some committed columns on their trace domain. Computing those again from their extensions costs
// two short FFTs, where keeping them costs half as much memory as the extensions.
class TraceValues {
 public:
  // It borrows those that are among the `kept` values, which are as Commitment's.
  TraceValues(shard::Rank& rank, const TreeColumns& extensions, std::vector<ColumnId> wanted,
              uint32_t log_blowup, const TreeColumns& kept = {});

  // Only the wanted columns may be read.
  TreeColumns trees() const;

 private:
  std::vector<shard::TableList> trees_;
};

}  // namespace gyre::circle
