#pragma once

// From a caller's named traces and values to the engine's, in the AIR's order. Each function
// refuses what is missing, unknown or of the wrong shape.

#include <vector>

#include "gyre/air/heights.hpp"
#include "gyre/air/traces/packed_trace.hpp"
#include "gyre/protocol/proof_system.hpp"

namespace gyre::protocol {

// `load_traces`, with air::read_traces's choice of packing. Only `complete` reads packed traces.
Traces traces_in(const AirState& air, const std::filesystem::path& folder,
                 std::optional<PackedSizes> packed_sizes = {});

// Refuses a table's height if the settings rule it out.
using HeightRule = std::function<void(const air::Table& table, uint32_t log_rows)>;

// Those of the traces, which are checked one at a time.
air::Heights trace_heights(const AirState& air, const Traces& traces, const HeightRule& rule = {});
// The same, checked against the fixed columns and the buses too.
air::Heights heights_of(const AirState& air, const Traces& traces);

// For each table, the log height of its fixed columns, or zero without any. It reads their files.
std::vector<uint32_t> fixed_log_rows(const AirState& air);
uint32_t fixed_log_rows(const AirState& air, const air::Table& table);

void require_public_names(const AirState& air, const PublicValues& values);
std::vector<uint32_t> ordered_public_values(const AirState& air, const PublicValues& values);

// Refuses heights that are not those that a key pins.
void require_pinned_heights(const AirState& air, const air::Heights& heights, const Key& key);

// Null if there is none.
const Trace* find_trace(const Traces& traces, const std::string& name);
// What messages call it.
std::string origin_of(const Trace& trace, const std::string& name);

void require_fixed_heights(const AirState& air, const air::Table& table, uint32_t log_rows);

// The index of a table that a caller named.
size_t table_named(const air::Definition& air, const std::string& name);

}  // namespace gyre::protocol
