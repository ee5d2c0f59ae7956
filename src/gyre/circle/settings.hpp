#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "gyre/math/digest.hpp"

namespace gyre::circle {

// Stwo's PcsConfig, and the hash. The defaults give 96 bits. docs/limits.md has the ranges.
struct Settings {
  Hash hash = Hash::kBlake2s;
  uint32_t pow_bits = 26;
  uint32_t n_queries = 70;
  uint32_t log_blowup = 1;
  uint32_t fold_step = 1;
  uint32_t log_last_layer = 0;
  // The log height of every Merkle tree, blowup included. Left unset, the prover sets it if needed.
  std::optional<uint32_t> log_lifting;

  bool operator==(const Settings&) const = default;

  // Conjectured, by Stwo's measure.
  uint32_t security_bits() const { return pow_bits + log_blowup * n_queries; }

  // Throws if a setting is out of its range.
  void validate() const;
};

// "blake2s", "blake2s-m31" or "poseidon252".
std::string_view hash_name(Hash hash);
Hash hash_named(std::string_view name);

}  // namespace gyre::circle
