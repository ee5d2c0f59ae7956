#pragma once

// Proves an AIR that no trace satisfies, by the cheapest attack known on short tables: see
// docs/specification/security.md. It commits to zeros, lies about two samples of the composition,
// and hands FRI a polynomial that matches their quotient on one point more than it has
// coefficients.

#include <vector>

#include "gyre/circle/format/proof.hpp"
#include "gyre/circle/out_of_domain.hpp"

namespace gyre::circle {

class Forger {
 public:
  // The AIR has no lookups, and one constraint, which is 1 on a row of zeros. FRI folds once in
  // each layer, down to a constant.
  explicit Forger(const StarkLayout& layout);

  // Whether the nonce does the work, and draws only the points that match.
  bool passes(uint64_t nonce) const;
  Proof proof_with(uint64_t nonce) const;

 private:
  using Levels = std::vector<std::vector<Digest>>;  // Of a Merkle tree, from the leaves up.

  void commit_zeros(size_t n_columns);
  void choose_samples(const CirclePoint<QM31>& point);
  void commit_layers(std::vector<QM31> coefficients);
  std::vector<QM31> quotient_of(const Samples& samples, const CirclePoint<QM31>& point,
                                const QM31& coefficient) const;
  std::vector<uint32_t> queries_of(uint64_t nonce) const;

  const StarkLayout& layout_;
  uint32_t n_rows_;
  Proof proof_;
  Channel channel_;
  std::vector<Levels> trees_;
  std::vector<std::vector<QM31>> layers_;
  std::vector<Levels> layer_trees_;
};

}  // namespace gyre::circle
