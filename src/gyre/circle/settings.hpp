#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "gyre/base/export.hpp"
#include "gyre/math/digest.hpp"

namespace gyre::circle {

inline constexpr uint32_t kMaxQueries = 4096;

// As the number of queries, this lets the prover of an AIR choose it, and lift short tables, so
// that the proof has kTargetSecurityBits or all that the field allows: see
// docs/specification/security.md.
inline constexpr uint32_t kEnoughQueries = UINT32_MAX;
inline constexpr uint32_t kTargetSecurityBits = 96;

// Stwo's PcsConfig, and the hash. The defaults are Stwo's standard. docs/reference/limits.md has
// the ranges.
struct GYRE_API Settings {
  Hash hash = Hash::kBlake2s;
  uint32_t pow_bits = 26;
  uint32_t n_queries = 70;
  uint32_t log_blowup = 1;
  uint32_t fold_step = 1;
  uint32_t log_last_layer = 0;
  // The log height of every Merkle tree, blowup included. Left unset, the prover sets it if needed.
  std::optional<uint32_t> log_lifting;

  bool operator==(const Settings&) const = default;

  // What the grinding and the queries give on tall tables. Short or large ones have less, so judge
  // a proof by its statement's `security_bits`.
  uint32_t security_bits() const;

  // Throws if a setting is out of its range.
  void validate() const;
  // Throws on kEnoughQueries, for those who have no AIR to choose by.
  void require_number_of_queries() const;
};

// "blake2s", "blake2s-m31" or "poseidon252".
GYRE_API std::string_view hash_name(Hash hash);
GYRE_API Hash hash_named(std::string_view name);

}  // namespace gyre::circle
