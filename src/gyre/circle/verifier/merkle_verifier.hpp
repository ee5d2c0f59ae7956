#pragma once

#include <span>
#include <vector>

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

}  // namespace gyre::circle
