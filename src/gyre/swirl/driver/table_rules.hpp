#pragma once

// What SWIRL's lower level asks of a caller's tables. This header is not public.

#include "gyre/api/swirl_tables.hpp"
#include "gyre/swirl/key.hpp"

namespace gyre::detail {

// Refuses a key of the other protocol.
std::shared_ptr<const swirl::Key> swirl_key_of(const Key& key);

// The table's index and name, in the letters that an AIR file allows: "3-RangeAir_8".
std::string label_of(std::span<const swirl::TableParts> tables, size_t index);

// Refuses a malformed trace, and one above the stacked height. It may have no columns.
uint32_t stackable_log_rows(const swirl::Params& params, const TraceView& trace);

// Refuses shapes, heights and public values that the key does not allow.
void require_shapes(const swirl::Key& key, std::span<const swirl::TableParts> tables);

}  // namespace gyre::detail
