#pragma once

// A verifier without a key commits to the fixed columns itself. The proof chooses the heights and
// the settings, and must not choose how much work that is. docs/reference/limits.md states these bounds. This
// header is not public.

#include "gyre/circle/layout.hpp"
#include "gyre/swirl/key.hpp"

namespace gyre::detail {

// Past a bound each throws kInvalidInput, and asks for a key.
void require_affordable(const circle::StarkLayout& layout);
void require_affordable(const air::Definition& air, const swirl::Key& key);

}  // namespace gyre::detail
