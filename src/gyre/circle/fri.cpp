#include "gyre/circle/fri.hpp"

#include <algorithm>

namespace gyre::circle {

std::vector<FriLayerShape> fri_layers(uint32_t log_rows, const Settings& settings) {
  std::vector<FriLayerShape> layers;
  while (log_rows > settings.log_last_layer) {
    const uint32_t n_folds = std::min(settings.fold_step, log_rows - settings.log_last_layer);
    layers.push_back({log_rows + settings.log_blowup, n_folds, layers.empty()});
    log_rows -= n_folds;
  }
  return layers;
}

std::vector<uint32_t> draw_queries(Channel& channel, uint32_t log_size, uint32_t n_queries) {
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

std::vector<uint32_t> blocks_of(std::vector<uint32_t> positions, uint32_t log_block) {
  for (uint32_t& position : positions) position >>= log_block;
  positions.erase(std::ranges::unique(positions).begin(), positions.end());
  return positions;
}

}  // namespace gyre::circle
