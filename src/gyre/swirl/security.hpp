#pragma once

// OpenVM's measure of security: the least of the bits that any one round of the protocol has, by
// proven bounds, for the worst proof that a key allows.

#include "gyre/swirl/key.hpp"

namespace gyre::swirl {

// All that the measure reads of a key, besides its parameters.
struct KeySize {
  uint32_t n_tables = 0;
  uint32_t n_columns = 0;         // Of all tables.
  uint32_t most_constraints = 0;  // These two in one table.
  uint32_t most_interactions = 0;

  bool operator==(const KeySize&) const = default;
};

KeySize size_of(const Key& key);

// Rounded down.
uint32_t security_bits(const Params& params, const KeySize& size);

// The two figures that presets are tuned by: what one query gives in a round of WHIR, and what the
// lookups' challenges give before grinding.
double bits_of_query(const Params& params, uint32_t round);
double bits_of_lookups(const Params& params);

}  // namespace gyre::swirl
