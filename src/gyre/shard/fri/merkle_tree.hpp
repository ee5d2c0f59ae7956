#pragma once

#include <span>
#include <vector>

#include "gyre/shard/fri/leaf_prefix.hpp"
#include "gyre/shard/openings.hpp"

namespace gyre::shard {

// Stwo's lifted Merkle tree. Each rank keeps the subtrees over its pages, and the host the levels
// above those. A lean tier drops the lowest levels, which the host makes again around each query,
// and so does the CPU in a very tall tree. The tables must outlive it.
class MerkleTree {
 public:
  // A tree of 2^log_leaves leaves, each the hash of one row of all the tables, lifted to that
  // height and stably sorted shortest first. There may be no tables, and no prefix.
  static MerkleTree of_rows(Rank& rank, Hash hash, std::vector<TableView> tables,
                            uint32_t log_leaves, const LeafPrefix* prefix = nullptr);
  // Each leaf holds four neighbouring elements of QM31.
  static MerkleTree of_quads(Rank& rank, Hash hash, TableView values);

  const Digest& root() const { return root_; }

  // Level 0 has the leaves.
  struct Node {
    uint32_t level = 0;
    uint32_t index = 0;
  };

  // Requests the nodes' digests, in order. The tree must last until they are fetched.
  Openings::Ticket request_nodes(Openings& openings, std::span<const Node> nodes) const;
  // Requests the siblings that a verifier of these leaves cannot compute, from the leaves upward.
  // The leaves ascend.
  Openings::Ticket request_witness(Openings& openings, std::vector<uint32_t> leaves) const;

 private:
  void build(Rank& rank, const LeafPrefix* prefix);
  void hash_part(Rank& rank, uint32_t turn, Block part, const LeafPrefix::Rest& rest);
  // From the roots of this rank's pages.
  void hash_top(Rank& rank, std::span<const Digest> own_roots);

  // A tree that is k levels taller than its tallest table repeats itself up to level k + 1, and
  // only distinct nodes are hashed and kept.
  uint32_t log_distinct(uint32_t level) const;
  uint32_t distinct_index(Node node) const;
  // This rank's nodes of a level that it keeps.
  template <class Tree>
  static auto own_nodes(Tree& tree, uint32_t level);

  // A group is the distinct nodes beneath one of the lowest level that is kept.
  Openings::Ticket request_group(Openings& openings, uint32_t group) const;
  std::vector<std::vector<Digest>> hash_group(std::span<const M31> rows) const;

  Hash hash_ = Hash::kBlake2s;
  std::vector<TableView> tables_;
  uint32_t log_rows_in_leaf_ = 0;
  uint32_t log_leaves_ = 0;
  uint32_t log_distinct_leaves_ = 0;
  Cut cut_;

  uint32_t first_kept_level_ = 0;
  std::vector<Matrix> repeating_;  // The levels from that one to the heap's.
  uint32_t first_heap_level_ = 0;
  Matrix heap_;  // The levels above those: row i is the parent of rows 2i and 2i + 1.
  // The host's heap, whose lowest level has the pages' roots. It is empty if the rows are not
  // split.
  std::vector<Digest> top_;
  Digest root_{};
};

}  // namespace gyre::shard
