#pragma once

// What FRI's prover and verifier agree on.

#include <algorithm>
#include <vector>

#include "gyre/circle/channel.hpp"

namespace gyre::circle {

struct FriLayerShape {
  uint32_t log_size = 0;
  uint32_t n_folds = 0;
  bool is_circle = false;  // Only the first layer is. Its first fold takes it to a line.

  // Stwo packs four values in a leaf where all four will be opened anyway.
  uint32_t log_values_in_leaf() const { return n_folds > 1 ? 2 : 0; }
};

// The committed layers of a polynomial of 2^log_rows coefficients.
inline std::vector<FriLayerShape> fri_layers(uint32_t log_rows, const Settings& settings) {
  std::vector<FriLayerShape> layers;
  while (log_rows > settings.log_last_layer) {
    const uint32_t n_folds = std::min(settings.fold_step, log_rows - settings.log_last_layer);
    layers.push_back({log_rows + settings.log_blowup, n_folds, layers.empty()});
    log_rows -= n_folds;
  }
  return layers;
}

// The distinct blocks of 2^log_block positions that hold one of these, which must ascend.
inline std::vector<uint32_t> blocks_of(std::vector<uint32_t> positions, uint32_t log_block) {
  for (uint32_t& position : positions) position >>= log_block;
  positions.erase(std::ranges::unique(positions).begin(), positions.end());
  return positions;
}

// The queried positions, ascending and distinct.
inline std::vector<uint32_t> draw_queries(Channel& channel, uint32_t log_size, uint32_t n_queries) {
  std::vector<uint32_t> positions;
  while (positions.size() < n_queries) {
    for (const uint32_t word : channel.draw_words()) {
      positions.push_back(word & ((1U << log_size) - 1));
    }
  }
  positions.resize(n_queries);
  std::ranges::sort(positions);
  return blocks_of(std::move(positions), 0);
}

}  // namespace gyre::circle
