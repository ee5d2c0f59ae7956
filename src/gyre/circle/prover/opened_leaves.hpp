#pragma once

#include "gyre/circle/format/stark_proof.hpp"
#include "gyre/shard/fri/merkle_tree.hpp"

namespace gyre::circle {

// A request for what authenticates some leaves of a tree.
class OpenedLeaves {
 public:
  OpenedLeaves() = default;
  // The leaves ascend. Besides their witness, it asks for that many levels of their whole paths.
  OpenedLeaves(shard::Openings& openings, const shard::MerkleTree& tree,
               std::vector<uint32_t> leaves, uint32_t n_path_levels);

  // After the openings are fetched.
  std::vector<Digest> witness(const shard::Openings& openings) const;
  MerklePaths paths(const shard::Openings& openings) const;

 private:
  shard::Openings::Ticket witness_;
  std::vector<shard::MerkleTree::Node> path_nodes_;
  shard::Openings::Ticket path_digests_;
};

}  // namespace gyre::circle
