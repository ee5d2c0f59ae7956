#pragma once

#include <vector>

#include "gyre/circle/fri.hpp"
#include "gyre/circle/format/stark_proof.hpp"

namespace gyre::circle {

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
