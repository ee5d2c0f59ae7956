#pragma once

// From a caller's named traces and values to the engine's, in the AIR's order. Each function
// refuses what is missing, unknown or of the wrong shape.

#include <vector>

#include "gyre/protocol/state.hpp"

namespace gyre::detail {

// Refuses the heights that the AIR rules out under any settings.
air::Heights heights_of(const AirState& air, const Traces& traces);

// The same under Circle's settings, with zero for a table that is absent.
std::vector<uint32_t> log_rows_of(const AirState& air, const Traces& traces,
                                  const circle::Settings& settings);

// Of a table that has fixed columns. It reads them.
uint32_t fixed_log_rows(const AirState& air, const air::Table& table);

// For each component.
std::vector<TraceView> trace_views(const circle::StarkLayout& layout, const Traces& traces);

// A copy of a well-formed trace that is still a trace, and its order.
Matrix copy_to_device(Ops& ops, Field field, const TraceView& trace);
inline RowOrder imported_order(const AirState& air) {
  return air.is_swirl() ? RowOrder::kExecution : RowOrder::kStored;
}

void require_public_names(const AirState& air, const PublicValues& values);
std::vector<uint32_t> ordered_public_values(const AirState& air, const PublicValues& values);
std::vector<M31> circle_public_values(const AirState& air, const PublicValues& values);

// Refuses heights that are not those that a key pins.
void require_pinned_heights(const AirState& air, const air::Heights& heights, const Key& key);

// The index of a table that a caller named.
size_t table_named(const air::Definition& air, const std::string& name);

}  // namespace gyre::detail
