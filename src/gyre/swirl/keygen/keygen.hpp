#pragma once

// From an AIR to the key that OpenVM's keygen makes of it: docs/specification/swirl.md has the mapping. The AIR
// has passed `require_provable`.

#include <span>

#include "gyre/air/definition.hpp"
#include "gyre/swirl/key.hpp"

namespace gyre::swirl {

// Its `preprocessed`, if it has one, is left blank.
TableKey make_table_key(const air::Definition& air, const air::Table& table, const Params& params);

// All but the fixed columns' roots and the hash. It refuses what the settings cannot hold, so it
// comes before the work of committing. Both lists are by table, and are read only for those that
// have fixed columns.
Key draft_key(const air::Definition& air, const Params& params,
              std::span<const uint32_t> fixed_log_rows);
void finish_key(Key& key, std::span<const Digest> fixed_roots);

}  // namespace gyre::swirl
