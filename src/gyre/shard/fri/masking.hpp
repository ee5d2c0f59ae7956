#pragma once

// Extends columns as polynomials of a larger size, with random coefficients in the room that gives.

#include "gyre/shard/table.hpp"

namespace gyre::shard {

struct Mask {
  MaskKey key{};
  uint32_t stream = 0;
  uint32_t first_column = 0;
  uint32_t log_size = 0;  // Of the polynomials.
  uint32_t n_random = 0;
};

// The polynomials have those values on the canonic coset of that height, which is below their size.
Table extend_masked(Rank& rank, TableView values, const Mask& mask, uint32_t log_blowup);
// These have nothing but their random coefficients.
Table extend_random(Rank& rank, size_t n_columns, const Mask& mask, uint32_t log_blowup);

// The same on every rank, and from the system unless the strategy fixes it.
MaskKey draw_mask_key(Rank& rank);
// Uniform elements from a stream that no column uses.
std::vector<QM31> draw_elements(Rank& rank, const MaskKey& key, uint32_t stream, size_t count);

}  // namespace gyre::shard
