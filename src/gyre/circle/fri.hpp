#pragma once

// What FRI's prover and verifier agree on.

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
std::vector<FriLayerShape> fri_layers(uint32_t log_rows, const Settings& settings);

// Ascending and distinct, as are the positions below.
std::vector<uint32_t> draw_queries(Channel& channel, uint32_t log_size, uint32_t n_queries);

// The blocks of 2^log_block positions that hold a query.
std::vector<uint32_t> blocks_of(std::vector<uint32_t> positions, uint32_t log_block);

}  // namespace gyre::circle
