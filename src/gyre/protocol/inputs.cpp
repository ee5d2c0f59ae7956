#include "gyre/protocol/inputs.hpp"

#include <algorithm>
#include <bit>
#include <set>
#include <unordered_map>

#include "gyre/air/traces/trace_files.hpp"
#include "gyre/air/traces/trace_layout.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/io/file.hpp"

namespace gyre::protocol {
namespace {

[[noreturn]] void fail_no_table(const air::Definition& air, const std::string& name) {
  const std::vector<std::string> names = map_vector(air.tables, &air::Table::name);
  fail_input("{} has no table {}{}", air.origin, quote(name), suggest(name, names));
}

uint32_t log_rows_of_trace(const AirState& air, const air::Table& table, const Trace& trace,
                           const HeightRule& rule) {
  return blaming(origin_of(trace, table.name), [&] {
    if (trace.view.n_columns != table.columns.size()) {
      fail_input("the trace has {} columns, but table {} has {}", trace.view.n_columns,
                 quote(table.name), table.columns.size());
    }
    if (air.system.traits.device_order != RowOrder::kStored &&
        trace.view.order == RowOrder::kStored) {
      fail_input("the stored order of rows is Circle's, and SWIRL takes them in execution order");
    }
    require_well_formed(trace.view, air.field());
    const auto log_rows = static_cast<uint32_t>(std::countr_zero(trace.view.n_rows));
    if (rule) rule(table, log_rows);
    air::require_allowed_height(table, log_rows);
    return log_rows;
  });
}

uint32_t log_rows_without_columns(const AirState& air, const air::Table& table) {
  if (table.log_rows) return *table.log_rows;
  const uint32_t group = table.fixed_groups.front();
  const size_t n_rows = air.n_fixed_rows(group);
  if (n_rows < 2) {
    fail_input("{} has one row, and a Circle STARK needs at least 2",
               quote(air.definition.fixed_groups[group].file));
  }
  return static_cast<uint32_t>(std::countr_zero(n_rows));
}

}  // namespace

Traces traces_in(const AirState& air, const std::filesystem::path& folder,
                 std::optional<PackedSizes> packed_sizes) {
  const auto files = std::make_shared<const air::TraceFiles>(
      air::read_traces(air.definition, folder, modulus_of(air.field()), packed_sizes));
  Traces traces{.public_values = files->public_values};
  for (const auto& [name, file] : files->tables) {
    traces.tables[name] = {file.view(), files, io::display(file.path)};
  }
  return traces;
}

const Trace* find_trace(const Traces& traces, const std::string& name) {
  const auto found = traces.tables.find(name);
  return found == traces.tables.end() ? nullptr : &found->second;
}

std::string origin_of(const Trace& trace, const std::string& name) {
  return trace.origin.empty() ? "the trace of " + quote(name) : trace.origin;
}

void require_fixed_heights(const AirState& air, const air::Table& table, uint32_t log_rows) {
  for (const uint32_t group : table.fixed_groups) {
    air::require_fixed_height(table, log_rows, air.definition.fixed_groups[group],
                              air.n_fixed_rows(group));
  }
}

size_t table_named(const air::Definition& air, const std::string& name) {
  const auto table = std::ranges::find(air.tables, name, &air::Table::name);
  if (table == air.tables.end()) fail_no_table(air, name);
  return table - air.tables.begin();
}

air::Heights trace_heights(const AirState& air, const Traces& traces, const HeightRule& rule) {
  const std::vector<air::Table>& tables = air.definition.tables;
  air::Heights heights(tables.size());
  std::unordered_map<std::string_view, size_t> indices;
  for (size_t i = 0; i < tables.size(); ++i) indices.emplace(tables[i].name, i);
  for (const auto& [name, trace] : traces.tables) {
    if (!indices.contains(name)) fail_no_table(air.definition, name);
    const size_t index = indices.at(name);
    heights[index] = log_rows_of_trace(air, tables[index], trace, rule);
  }
  for (size_t i = 0; i < tables.size(); ++i) {
    if (tables[i].columns.empty()) heights[i] = log_rows_without_columns(air, tables[i]);
    air::require_allowed_height(tables[i], heights[i]);
  }
  return heights;
}

air::Heights heights_of(const AirState& air, const Traces& traces) {
  air::Heights heights = trace_heights(air, traces);
  for (size_t i = 0; i < heights.size(); ++i) {
    const std::optional<uint32_t> log_rows = heights[i];
    if (log_rows) require_fixed_heights(air, air.definition.tables[i], *log_rows);
  }
  if (std::ranges::max(heights) == std::nullopt) fail_input("every table is absent");
  air.require_counts_cannot_wrap(heights);
  return heights;
}

std::vector<uint32_t> fixed_log_rows(const AirState& air) {
  return map_vector(air.definition.tables, [&](const air::Table& table) {
    return table.fixed_groups.empty() ? 0 : fixed_log_rows(air, table);
  });
}

uint32_t fixed_log_rows(const AirState& air, const air::Table& table) {
  const size_t n_rows = air.n_fixed_rows(table.fixed_groups.front());
  const auto log_rows = static_cast<uint32_t>(std::countr_zero(n_rows));
  require_fixed_heights(air, table, log_rows);
  return log_rows;
}

void require_public_names(const AirState& air, const PublicValues& values) {
  const std::vector<std::string>& publics = air.definition.publics;
  const std::set<std::string_view> names(publics.begin(), publics.end());
  for (const auto& [name, value] : values) {
    if (!names.contains(name)) {
      fail_input("{} has no public value {}{}", air.definition.origin, quote(name),
                 suggest(name, publics));
    }
    if (value >= modulus_of(air.field())) {
      fail_input("the public value {} is {}, which is not below the modulus {}", quote(name), value,
                 modulus_of(air.field()));
    }
  }
}

std::vector<uint32_t> ordered_public_values(const AirState& air, const PublicValues& values) {
  require_public_names(air, values);
  return map_vector(air.definition.publics, [&](const std::string& name) {
    const auto value = values.find(name);
    if (value == values.end()) fail_input("the public value {} is missing", quote(name));
    return value->second;
  });
}

void require_pinned_heights(const AirState& air, const air::Heights& heights, const Key& key) {
  const std::string& origin = state_of(key).origin;
  const std::vector<TableRows> pinned = state_of(key).statement().tables;
  if (pinned.size() != heights.size()) fail_input("{} has other tables", origin);
  for (size_t i = 0; i < pinned.size(); ++i) {
    if (pinned[i].n_rows != air::n_rows_of(heights[i])) {
      fail_input("table {} has {} rows, but {} pins {}", quote(air.definition.tables[i].name),
                 air::n_rows_of(heights[i]), origin, pinned[i].n_rows);
    }
  }
}

}  // namespace gyre::protocol
