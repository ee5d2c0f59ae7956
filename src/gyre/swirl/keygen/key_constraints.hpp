#pragma once

#include "gyre/air/definition.hpp"
#include "gyre/swirl/key.hpp"

namespace gyre::swirl {

// The AIR, in which each table that only names its columns has gained the key's constraints and
// lookups, so that air/check can report on them. The two have passed `require_agreement`.
air::Definition with_constraints_of(const Key& key, air::Definition air);

}  // namespace gyre::swirl
