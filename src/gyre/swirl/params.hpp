#pragma once

#include <cstdint>
#include <vector>

#include "gyre/base/export.hpp"

namespace gyre::swirl {

// Which decoding regime justifies the numbers of queries. It bears on security alone.
struct Proximity {
  enum class Kind : uint32_t { kUnique, kUniqueThenList, kList };

  Kind kind = Kind::kUnique;
  uint32_t multiplicity = 0;      // Unless kUnique.
  uint32_t first_list_round = 0;  // If kUniqueThenList.

  bool operator==(const Proximity&) const = default;
};

// OpenVM's SystemParams.
struct GYRE_API Params {
  uint32_t log_skip = 0;            // The low row bits that one univariate round binds: `l_skip`.
  uint32_t log_stacked_height = 0;  // `l_skip` + `n_stack`.
  uint32_t max_stacked_width = 0;   // Of all commitments together.
  uint32_t log_blowup = 0;
  uint32_t max_degree = 0;

  uint32_t log_fold = 0;            // WHIR's `k`.
  std::vector<uint32_t> n_queries;  // By round of WHIR.
  uint32_t batching_pow_bits = 0;
  uint32_t query_pow_bits = 0;
  uint32_t folding_pow_bits = 0;
  Proximity proximity;

  uint32_t max_interactions = 0;
  uint32_t log_max_message_length = 0;
  uint32_t lookup_pow_bits = 0;

  bool operator==(const Params&) const = default;

  uint32_t n_rounds() const { return static_cast<uint32_t>(n_queries.size()); }
  uint32_t log_final_size() const { return log_stacked_height - n_rounds() * log_fold; }
  // Of the codeword that a round of WHIR queries.
  uint32_t log_codeword_size(uint32_t round) const {
    return log_stacked_height + log_blowup - round;
  }

  // Throws if a setting is out of its range. docs/reference/limits.md has the ranges.
  void validate() const;
};

}  // namespace gyre::swirl
