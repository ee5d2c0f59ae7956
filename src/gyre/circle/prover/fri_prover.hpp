#pragma once

#include "gyre/circle/fri.hpp"
#include "gyre/circle/stark_proof.hpp"
#include "gyre/shard/merkle_tree.hpp"

namespace gyre::circle {

class FriProver {
 public:
  // Commits to `values`, four columns on a canonical domain, and to each layer that it folds to.
  FriProver(shard::Rank& rank, shard::Table values, const Settings& settings, Channel& channel);

  void request_openings(shard::Openings& openings, std::vector<uint32_t> queries);
  // After the openings are fetched.
  void write_proof(const shard::Openings& openings, StarkProof& proof) const;

 private:
  struct Layer {
    FriLayerShape shape;
    shard::Table values;
    shard::MerkleTree tree;
    shard::Openings::Ticket opened_values;
    shard::Openings::Ticket witness;
  };

  std::vector<Layer> layers_;
  std::vector<QM31> last_layer_;
};

}  // namespace gyre::circle
