#pragma once

#include <string>

#include "gyre/air/definition.hpp"

namespace gyre::air {

// The bytes that stand for the AIR in a statement. Stored proofs depend on every one of them:
// see docs/specification/transcript.md.
std::string canonical_encoding(const Definition& air);

}  // namespace gyre::air
