#pragma once

// What SWIRL's lower level asks of a caller's tables.

#include "gyre/api/swirl_tables.hpp"
#include "gyre/swirl/key.hpp"

namespace gyre::swirl {

// The table's index and name, in the letters that an AIR file allows: "3-RangeAir_8".
std::string label_of(std::span<const TableParts> tables, size_t index);

// Refuses traces that are malformed, out of order, or too large for one commitment. A trace may
// have no columns.
void require_stackable(const Params& params, std::span<const TraceView> traces);

// Refuses shapes, heights and public values that the key does not allow.
void require_shapes(const Key& key, std::span<const TableParts> tables);

}  // namespace gyre::swirl
