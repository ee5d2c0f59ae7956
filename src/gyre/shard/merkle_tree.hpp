#pragma once

#include <span>
#include <vector>

#include "gyre/shard/openings.hpp"

namespace gyre::shard {

// Stwo's lifted Merkle tree. Every layer stays on the device.
class MerkleTree {
 public:
  // A tree of 2^log_leaves leaves, each the hash of one row of all the tables, lifted to that
  // height and stably sorted shortest first. There may be no tables.
  static MerkleTree of_rows(Rank& rank, Hash hash, std::vector<TableView> tables,
                            uint32_t log_leaves);
  // Each leaf holds four neighbouring elements of QM31.
  static MerkleTree of_quads(Rank& rank, Hash hash, TableView values);

  const Digest& root() const { return root_; }

  // Requests the siblings that a verifier of these leaves cannot compute, from the leaves upward.
  // The leaves ascend.
  Openings::Ticket request_witness(Openings& openings, std::vector<uint32_t> leaves) const;

 private:
  void request_node(Openings& openings, Openings::Ticket& ticket, uint32_t level,
                    uint32_t index) const;

  // A tree that is k levels taller than its tallest table repeats itself, and only distinct nodes
  // are hashed and kept. `repeating_` then has levels 0 to k, and `heap_` starts at level k + 1.
  std::vector<Table> repeating_;
  Table heap_;
  uint32_t log_leaves_ = 0;
  Digest root_{};
};

// The least nonce that passes.
uint64_t grind(Rank& rank, const GrindJob& job);

}  // namespace gyre::shard
