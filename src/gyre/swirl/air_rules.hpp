#pragma once

// How an AIR's tables become SWIRL's parts, and what SWIRL asks of an AIR and of its heights.

#include <vector>

#include "gyre/air/heights.hpp"
#include "gyre/swirl/key.hpp"

namespace gyre::swirl {

// Indices into a table's `columns`: those that are not cached, in order.
std::vector<uint32_t> common_columns(const air::Table& table);

// As TableKey::widths.
std::vector<uint32_t> part_widths(const air::Table& table);

// A table without constraints and lookups only names its columns, and needs a key to say the rest.
inline bool states_constraints(const air::Table& table) {
  return !table.constraints.empty() || !table.lookups.empty();
}

// Refuses what SWIRL cannot hold under any settings.
void require_provable(const air::Definition& air);

// Refuses an AIR that no key can be made from, since a table only names its columns.
void require_all_constraints(const air::Definition& air);

// Refuses a degree or a message that is too large for the settings.
void require_within(const Params& params, const air::Definition& air, const air::Table& table);

void require_stackable(const Params& params, const air::Table& table, uint32_t log_rows);

// Refuses heights that the AIR or the key rules out.
void require_valid_heights(const air::Definition& air, const Key& key, const air::Heights& heights);

}  // namespace gyre::swirl
