#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "gyre/gyre.hpp"

namespace gyre::cli {

struct ProofPart {
  std::string_view name;
  size_t size_bytes = 0;
};

// Where a proof file's bytes go. The sizes add up to the file's.
std::vector<ProofPart> parts_of(const Proof& proof);

}  // namespace gyre::cli
