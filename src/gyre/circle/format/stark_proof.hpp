#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "gyre/base/export.hpp"
#include "gyre/circle/settings.hpp"
#include "gyre/math/digest.hpp"
#include "gyre/math/qm31.hpp"

namespace gyre::circle {

struct FriLayerProof {
  std::vector<QM31> values;  // Those in the queried cosets that the verifier cannot compute.
  std::vector<Digest> witness;
  Digest root{};
};

// Stwo's StarkProof, less its settings. The outer lists are by tree, and the next by column. The
// trees are the fixed, the main, the lookup (if there are lookups) and the composition tree.
struct StarkProof {
  std::vector<Digest> roots;
  std::vector<std::vector<std::vector<QM31>>> samples;
  std::vector<std::vector<Digest>> witnesses;
  std::vector<std::vector<std::vector<M31>>> queried_values;
  uint64_t nonce = 0;
  std::vector<FriLayerProof> fri_layers;
  std::vector<QM31> last_layer;
};

template <class T>
struct ValuesAt {
  std::vector<uint32_t> positions;  // Ascending.
  std::vector<T> values;
};

// For each level from the leaves up, both children of each node on a query's path.
using MerklePaths = std::vector<ValuesAt<Digest>>;

struct FriLayerPaths {
  ValuesAt<QM31> values;  // All of each queried coset.
  MerklePaths nodes;
};

// Stwo's auxiliary openings. A verifier could compute them from the proof, but a recursive one
// takes them as hints.
struct OpenedPaths {
  std::vector<MerklePaths> trees;
  std::vector<FriLayerPaths> fri_layers;
};

// A lookup's denominator is bus number + α·v₁ + α²·v₂ + ... - z.
struct LookupChallenges {
  QM31 z{};
  QM31 alpha{};
};

// Stwo's serde JSON of the proof, without white space.
GYRE_API std::string to_stwo_json(const StarkProof& proof, const Settings& settings);

}  // namespace gyre::circle
