#include "gyre/circle/verifier/merkle_verifier.hpp"

#include "gyre/base/rejection.hpp"
#include "gyre/math/hash.hpp"

namespace gyre::circle {

void verify_paths(Hash hash, const Digest& root, uint32_t log_leaves,
                  std::vector<MerkleNode> leaves, std::span<const Digest> witness) {
  std::vector<MerkleNode> known = std::move(leaves);
  size_t n_used = 0;
  for (uint32_t level = 0; level < log_leaves; ++level) {
    std::vector<MerkleNode> parents;
    for (size_t i = 0; i < known.size(); ++i) {
      const MerkleNode& node = known[i];
      const bool has_sibling = i + 1 < known.size() && known[i + 1].index == (node.index ^ 1);
      expect(has_sibling || n_used < witness.size(), "a Merkle witness is too short");
      const Digest& sibling = has_sibling ? known[++i].digest : witness[n_used++];
      parents.push_back({node.index / 2, node.index % 2 == 0
                                             ? hash_pair(hash, node.digest, sibling)
                                             : hash_pair(hash, sibling, node.digest)});
    }
    known = std::move(parents);
  }
  expect(n_used == witness.size(), "a Merkle witness is too long");
  expect(known.front().digest == root, "opened values do not match their Merkle root");
}

}  // namespace gyre::circle
