#pragma once

// swirl/keygen/ relates an AIR to a verifying key. It makes the key that OpenVM's keygen would (the
// mapping is in docs/specification/swirl.md), and tells whether a key made elsewhere is an AIR's.
// Every AIR here has passed `require_provable`.

#include <span>

#include "gyre/air/definition.hpp"
#include "gyre/swirl/key.hpp"

namespace gyre::swirl {

// The result's `preprocessed`, if it has one, is left blank.
TableKey make_table_key(const air::Definition& air, const air::Table& table, const Params& params);

// A key that lacks only the fixed columns' roots and the hash, which `finish_key` adds. It refuses
// what the settings cannot hold, so it comes before the work of committing. Both lists are by
// table, and are read only for those that have fixed columns.
Key draft_key(const air::Definition& air, const Params& params,
              std::span<const uint32_t> fixed_log_rows);
void finish_key(Key& key, std::span<const Digest> fixed_roots);

// Refuses a key that is not this AIR's. Every table must have the key's shape. Unless it only names
// its columns, it must also have the key's constraints and lookups, as polynomials: in any order,
// and a constraint with either sign. The fixed columns' values are not looked at.
void require_agreement(const air::Definition& air, const Key& key);

// The AIR, in which each table that only names its columns has gained the key's constraints and
// lookups, so that air/check can report on them. The two have passed `require_agreement`.
air::Definition with_constraints_of(const Key& key, air::Definition air);

}  // namespace gyre::swirl
