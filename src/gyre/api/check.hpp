#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gyre/api/proof.hpp"

namespace gyre {

// Each entry is a finding for people to read, of one or more lines.
struct CheckReport {
  std::vector<std::string> failures;  // Empty if the traces satisfy the AIR.
  std::vector<std::string> warnings;  // What the AIR may fail to prove: see docs/guide/checking.md.
};

// Evaluates every constraint and lookup on traces in host memory, without proving. Under SWIRL, a
// table that only names its columns takes them from the key. A key that `prove` would refuse, for
// its heights or its fixed columns, is refused here too.
GYRE_API CheckReport check(const Air& air, const Traces& traces,
                           const std::optional<Key>& key = {});

}  // namespace gyre
