#include "gyre/air/compute/compute.hpp"

namespace gyre::air {

Sources::Sources(const Recipe& recipe, std::vector<Column> columns) : columns_(std::move(columns)) {
  for (const std::vector<uint32_t>& key : recipe.keys) {
    std::unordered_map<uint64_t, uint32_t>& rows = rows_.emplace_back();
    // A fixed column also has the rows that are padding in the others.
    size_t n_rows = SIZE_MAX;
    for (const uint32_t source : key) n_rows = std::min(n_rows, columns_[source].size());
    for (uint32_t row = 0; row < n_rows; ++row) {
      Fingerprint fingerprint(0);
      for (const uint32_t source : key) fingerprint.add(columns_[source][row]);
      rows.emplace(fingerprint.hash, row);
    }
  }
}

uint64_t Sources::row_of(uint32_t key, std::span<const uint64_t> values) const {
  Fingerprint fingerprint(0);
  for (const uint64_t value : values) fingerprint.add(value);
  const auto found = rows_[key].find(fingerprint.hash);
  return found == rows_[key].end() ? kNoRow : found->second;
}

}  // namespace gyre::air
