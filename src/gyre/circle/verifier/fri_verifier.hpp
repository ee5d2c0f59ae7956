#pragma once

// The checks of a proof's queries: their Merkle paths, and FRI's folds.

#include <span>
#include <vector>

#include "gyre/circle/format/stark_proof.hpp"
#include "gyre/circle/fri.hpp"
#include "gyre/math/digest.hpp"

namespace gyre::circle {

struct MerkleNode {
  uint32_t index = 0;
  Digest digest{};
};

// Rejects unless the leaves and all of the witness lead to the root. The leaves ascend, and there
// is at least one.
void verify_paths(Hash hash, const Digest& root, uint32_t log_leaves,
                  std::vector<MerkleNode> leaves, std::span<const Digest> witness);

struct QueriedValue {
  uint32_t position = 0;
  QM31 value{};
};

class FriVerifier {
 public:
  // Replays the commitments on the channel. The proof must outlive the verifier.
  FriVerifier(const StarkProof& proof, uint32_t log_rows, const Settings& settings,
              Channel& channel);

  // Rejects unless the first layer has these values, in ascending order of position, and they fold
  // down to the last layer's polynomial.
  void verify(std::vector<QueriedValue> values) const;

 private:
  const StarkProof& proof_;
  Settings settings_;
  std::vector<FriLayerShape> shapes_;
  std::vector<QM31> alphas_;
};

}  // namespace gyre::circle
