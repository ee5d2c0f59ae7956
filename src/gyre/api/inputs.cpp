#include "gyre/api/inputs.hpp"

#include <algorithm>
#include <bit>
#include <set>

#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/hal/trace_layout.hpp"

namespace gyre::detail {
namespace {

uint32_t log_rows_of_trace(const air::Table& table, const Trace& trace,
                           const circle::Settings& settings) {
  try {
    if (trace.view.n_columns != table.columns.size()) {
      fail_input("the trace has {} columns, but table {} has {}", trace.view.n_columns,
                 quote(table.name), table.columns.size());
    }
    require_well_formed(trace.view);
    const auto log_rows = static_cast<uint32_t>(std::countr_zero(trace.view.n_rows));
    circle::require_valid_height(table, log_rows, settings);
    return log_rows;
  } catch (const Error& error) {
    fail_input("{}: {}", trace.origin.empty() ? "the trace of " + quote(table.name) : trace.origin,
               error.what());
  }
}

uint32_t log_rows_without_columns(const AirState& air, const air::Table& table) {
  if (table.log_rows) return *table.log_rows;
  const uint32_t group = table.fixed_groups.front();
  const size_t n_rows = air.fixed_group(group).n_rows();
  if (n_rows < 2) {
    fail_input("{} has one row, and a Circle STARK needs at least 2",
               quote(air.definition.fixed_groups[group].file));
  }
  return static_cast<uint32_t>(std::countr_zero(n_rows));
}

}  // namespace

size_t table_named(const air::Definition& air, const std::string& name) {
  const auto table = std::ranges::find(air.tables, name, &air::Table::name);
  if (table == air.tables.end()) {
    std::vector<std::string> names(air.tables.size());
    std::ranges::transform(air.tables, names.begin(), &air::Table::name);
    fail_input("{} has no table {}{}", air.origin, quote(name), suggest(name, names));
  }
  return table - air.tables.begin();
}

std::vector<uint32_t> log_rows_of(const AirState& air, const Traces& traces,
                                  const circle::Settings& settings) {
  settings.validate();
  const std::vector<air::Table>& tables = air.definition.tables;
  std::vector<uint32_t> log_rows(tables.size());
  for (const auto& [name, trace] : traces.tables) {
    const size_t index = table_named(air.definition, name);
    log_rows[index] = log_rows_of_trace(tables[index], trace, settings);
  }
  for (size_t i = 0; i < tables.size(); ++i) {
    if (tables[i].columns.empty()) log_rows[i] = log_rows_without_columns(air, tables[i]);
  }
  return log_rows;
}

std::vector<TraceView> trace_views(const circle::StarkLayout& layout, const Traces& traces) {
  std::vector<TraceView> views;
  for (const circle::Component& component : layout.components) {
    const air::Table& table = *component.table;
    views.push_back(table.columns.empty() ? TraceView{} : traces.tables.at(table.name).view);
  }
  return views;
}

void require_public_names(const air::Definition& air, const PublicValues& values) {
  const std::set<std::string_view> names(air.publics.begin(), air.publics.end());
  for (const auto& [name, value] : values) {
    if (!names.contains(name)) {
      fail_input("{} has no public value {}{}", air.origin, quote(name),
                 suggest(name, air.publics));
    }
    if (value >= M31::kModulus) {
      fail_input("the public value {} is {}, which is not below the modulus {}", quote(name), value,
                 M31::kModulus);
    }
  }
}

std::vector<M31> ordered_public_values(const air::Definition& air, const PublicValues& values) {
  require_public_names(air, values);
  std::vector<M31> ordered;
  for (const std::string& name : air.publics) {
    const auto value = values.find(name);
    if (value == values.end()) fail_input("the public value {} is missing", quote(name));
    ordered.push_back(M31{value->second});
  }
  return ordered;
}

}  // namespace gyre::detail
