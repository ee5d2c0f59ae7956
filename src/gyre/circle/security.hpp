#pragma once

// How much work a forged Circle proof takes. docs/specification/security.md derives every formula
// here, and rust/gyre-stwo-verifier/src/security.rs must give the same figures.

#include "gyre/circle/format/proof.hpp"
#include "gyre/circle/layout.hpp"

namespace gyre::circle {

// Both are those of the protocol's weakest round, rounded down.
struct Security {
  uint32_t bits = 0;         // If no attack is cheaper than the known ones.
  uint32_t proven_bits = 0;  // By theorems alone. Never the larger.

  bool operator==(const Security&) const = default;
};

// All that the figures depend on besides the settings. The defaults are the least of any proof.
struct ProofSize {
  uint32_t log_rows = 0;          // Of the polynomial that FRI tests, so after lifting.
  uint64_t n_quotients = 9;       // That polynomial batches one for each sample.
  uint64_t most_samples = 1;      // Of one column.
  uint64_t n_constraints = 1;     // Of all tables.
  double log_lookup_attacks = 0;  // Bad lookup challenges for each hash that a forger computes.
};

ProofSize size_of(const StarkLayout& layout);
// Without the AIR these know less, so their figures can only be higher than a verifier's.
ProofSize size_of(const Shape& shape);
ProofSize size_of(const Proof& proof);

Security security_of(const Settings& settings, const ProofSize& size);
inline Security security_of(const StarkLayout& layout) {
  return security_of(layout.settings, size_of(layout));
}

// The fewest queries, from Stwo's standard number up, with which a forger needs kTargetSecurityBits
// to pass them. Other rounds may be weaker. If no number is enough, it returns the standard one.
uint32_t enough_queries(Settings settings, const ProofSize& size);

}  // namespace gyre::circle
