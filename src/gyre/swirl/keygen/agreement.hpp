#pragma once

#include "gyre/air/definition.hpp"
#include "gyre/swirl/key.hpp"

namespace gyre::swirl {

// Refuses a key that is not this AIR's. Every table must have the key's shape. Unless it only names
// its columns, it must also have the key's constraints and lookups, as polynomials: in any order,
// and a constraint with either sign. The fixed columns' values are not looked at.
void require_agreement(const air::Definition& air, const Key& key);

}  // namespace gyre::swirl
