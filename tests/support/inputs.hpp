#pragma once

// Small inputs for the public API.

#include <memory>
#include <numeric>
#include <vector>

#include "gyre/air/protocol.hpp"
#include "gyre/gyre.hpp"
#include "tests/support/assertions.hpp"

namespace gyre {

inline std::vector<uint32_t> counting(size_t size, uint32_t first = 0) {
  std::vector<uint32_t> values(size);
  std::iota(values.begin(), values.end(), first);
  return values;
}

inline Trace trace_of_rows(std::vector<uint32_t> rows, size_t n_columns) {
  const auto owner = std::make_shared<std::vector<uint32_t>>(std::move(rows));
  return {{owner->data(), owner->size() / n_columns, n_columns, Layout::kRowMajor}, owner};
}

// For either protocol, with next to no grinding, and no hiding.
inline ProveOptions quick_options(uint32_t n_queries = 2) {
  return {.circle = {.pow_bits = 0, .n_queries = n_queries},
          .swirl = {.preset = swirl::Preset::kTest},
          .reveal = true};
}

}  // namespace gyre
