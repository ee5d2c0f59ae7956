#pragma once

// FRI's commitments, and the openings of Merkle trees at its queries.

#include "gyre/circle/format/stark_proof.hpp"
#include "gyre/circle/fri.hpp"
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

class FriProver {
 public:
  // Commits to `values`, four columns on a canonical domain, and to each layer that it folds to.
  FriProver(shard::Rank& rank, shard::Table values, const Settings& settings, Channel& channel);

  void request_openings(shard::Openings& openings, std::vector<uint32_t> queries, bool wants_paths);
  // After the openings are fetched. `paths` is null unless they were wanted.
  void write_proof(const shard::Openings& openings, StarkProof& proof, OpenedPaths* paths) const;

 private:
  struct Layer {
    FriLayerShape shape;
    shard::Table values;
    shard::MerkleTree tree;
    std::vector<uint32_t> queries;
    std::vector<uint32_t> positions;  // All of each queried coset.
    shard::Openings::Ticket opened_values;
    OpenedLeaves leaves;
  };

  std::vector<Layer> layers_;
  std::vector<QM31> last_layer_;
};

}  // namespace gyre::circle
