#pragma once

// From a caller's named traces and values to the engine's, in the AIR's order. Each function
// refuses what is missing, unknown or of the wrong shape.

#include <vector>

#include "gyre/api/state.hpp"

namespace gyre::detail {

// For each table of the AIR; zero if it is absent.
std::vector<uint32_t> log_rows_of(const AirState& air, const Traces& traces,
                                  const circle::Settings& settings);

// For each component.
std::vector<TraceView> trace_views(const circle::StarkLayout& layout, const Traces& traces);

void require_public_names(const air::Definition& air, const PublicValues& values);
std::vector<M31> ordered_public_values(const air::Definition& air, const PublicValues& values);

// The index of a table that a caller named.
size_t table_named(const air::Definition& air, const std::string& name);

}  // namespace gyre::detail
