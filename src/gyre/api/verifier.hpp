#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gyre/api/proof.hpp"

namespace gyre {

// What Stwo's standard settings reach on all but the shortest and the largest tables.
inline constexpr uint32_t kDefaultMinSecurityBits = 88;

struct VerifyOptions {
  // Without one, the verifier commits to the fixed columns itself: see docs/reference/limits.md.
  std::optional<Key> key;
  uint32_t min_security_bits = kDefaultMinSecurityBits;
  // Values that the proof must have. Others may be anything, and the verdict gives them.
  PublicValues public_values;
  // Under SWIRL, the roots that a table's groups of cached columns must have, by table.
  std::map<std::string, std::vector<Digest>> cached_roots;
};

struct Verdict {
  bool accepted = false;
  std::string reason;   // If rejected.
  Statement statement;  // If accepted: what was proved.

  explicit operator bool() const { return accepted; }
};

// A false or damaged proof gets a verdict. Only a fault of the caller's own inputs is thrown: a key
// of another AIR, unreadable fixed columns, or the want of a key. With a key, a SWIRL proof may
// also be the bare bytes of OpenVM's codec.
[[nodiscard]] GYRE_API Verdict verify(const Air& air, std::string_view proof_bytes,
                                      const VerifyOptions& options = {});
[[nodiscard]] GYRE_API Verdict verify_file(const Air& air, const std::filesystem::path& proof_path,
                                           const VerifyOptions& options = {});

}  // namespace gyre
