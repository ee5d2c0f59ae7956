#include "gyre/protocol/check.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "gyre/air/check/check.hpp"
#include "gyre/air/traces/trace_layout.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/math/baby_bear.hpp"
#include "gyre/protocol/inputs.hpp"
#include "gyre/protocol/secrecy.hpp"

namespace gyre::protocol {
namespace {

TraceView column_of(TraceView trace, size_t index) {
  const size_t stride = runs_of(trace).stride;
  trace.data += index * (trace.layout == Layout::kColumnMajor ? stride : 1);
  trace.n_columns = 1;
  trace.stride = stride;
  return trace;
}

// Of one column in Montgomery form.
Trace integers_of(const TraceView& column) {
  const size_t step = column.layout == Layout::kColumnMajor ? 1 : column.stride;
  const auto values = std::make_shared<std::vector<uint32_t>>(column.n_rows);
  for (size_t row = 0; row < column.n_rows; ++row) {
    (*values)[row] = BabyBear{column.data[row * step]}.integer();
  }
  return {{values->data(), column.n_rows, 1}, values};
}

// Gives the traces' values to the checks, and keeps the columns that it has downloaded for them.
class Witnesses {
 public:
  Witnesses(const AirState& air, const Traces& traces, bool is_secret, Download download = {})
      : air_(air),
        is_secret_(is_secret),
        traces_(traces),
        download_(std::move(download)),
        heights_(heights_of(air, traces)) {}

  // `rules` has the AIR's tables and columns, but perhaps other constraints and lookups.
  air::Witness under(const air::Definition& rules) {
    air::Witness witness{
        &rules, {}, ordered_public_values(air_, traces_.public_values), air_.field(), is_secret_};
    for (size_t i = 0; i < heights_.size(); ++i) {
      const air::Table& table = air_.definition.tables[i];
      const std::optional<uint32_t> log_rows = heights_[i];
      if (!log_rows) continue;
      air::TableValues& values =
          witness.tables.emplace_back(air::TableValues{&rules.tables[i], *log_rows});
      values.columns.resize(table.columns.size());
      for (const air::Node& node : rules.tables[i].nodes) {
        if (node.op != air::Op::kColumn || values.columns[node.index].data != nullptr) continue;
        values.columns[node.index] = on_host(traces_.tables.at(table.name).view, node.index);
      }
      for (const auto [group, column] : table.fixed_columns) {
        values.fixed_columns.push_back({air_.fixed_group(group).column(column).data()});
      }
    }
    return witness;
  }

  air::CountSurvey survey_counts(const air::Definition& rules, const std::vector<bool>& buses) {
    return air::survey_counts(under(air::lookup_rules(rules, air::LookupPart::kCounts, buses)));
  }

  std::vector<std::string> unbalanced_buses(const air::Definition& rules,
                                            const std::vector<bool>& buses) {
    if (std::ranges::count(buses, true) == 0) return {};
    return air::unbalanced_buses(
        under(air::lookup_rules(rules, air::LookupPart::kCountsAndValues, buses)));
  }

 private:
  air::HostColumn on_host(const TraceView& trace, size_t index) {
    TraceView column = column_of(trace, index);
    if (column.memory != Memory::kHost) {
      column = downloads_.emplace_back(download_(column)).view;
    }
    if (column.is_montgomery) column = downloads_.emplace_back(integers_of(column)).view;
    return {column.data, column.layout == Layout::kColumnMajor ? 1 : column.stride,
            column.order == RowOrder::kStored};
  }

  const AirState& air_;
  bool is_secret_;
  const Traces& traces_;
  Download download_;
  air::Heights heights_;
  std::vector<Trace> downloads_;
};

// Cached columns that are given stand for those of the trace, which may hold anything.
std::vector<bool> readable_buses(const air::Definition& rules, const ProveOptions& options) {
  std::vector<bool> buses(rules.buses.size(), true);
  for (const CachedColumns& cached : options.cached) {
    const air::Table& table = rules.tables[table_named(rules, state_of(cached).table)];
    for (const air::Lookup& lookup : table.lookups) buses[lookup.bus] = false;
  }
  return buses;
}

void append(std::vector<std::string>& findings, const std::vector<std::string>& more) {
  findings.insert(findings.end(), more.begin(), more.end());
}

}  // namespace

CheckReport check_traces(const AirState& air, const Traces& traces, const std::optional<Key>& key,
                         bool is_secret) {
  air.system.require_complete(air, key);
  const std::optional<air::Definition> keyed =
      key ? air.system.completed_by(air, *key) : std::nullopt;
  const air::Definition& rules = keyed ? *keyed : air.as_written();
  Witnesses witnesses(air, traces, is_secret);
  for (const auto& [name, trace] : traces.tables) {
    if (trace.view.memory != Memory::kHost) {
      fail_input("the trace of {} is in GPU memory, and `check` reads host memory", quote(name));
    }
    if (!trace.view.known_canonical) require_canonical(trace.view, air.field());
  }
  const air::Witness witness = witnesses.under(rules);
  CheckReport report{air::failing_constraints(witness),
                     air::warnings_about(rules, modulus_of(air.field()))};
  const std::vector<bool> every_bus(rules.buses.size(), true);
  append(report.failures, witnesses.unbalanced_buses(rules, every_bus));
  append(report.warnings, witnesses.survey_counts(rules, every_bus).warnings);
  if (report.failures.empty()) append(report.warnings, air::probe(witness));
  return report;
}

std::vector<std::string> require_integer_balance(const AirState& air, const Traces& traces,
                                                 const ProveOptions& options,
                                                 const Download& download) {
  const std::optional<air::Definition> keyed =
      options.key ? air.system.completed_by(air, *options.key) : std::nullopt;
  const air::Definition& rules = keyed ? *keyed : air.as_written();
  if (rules.buses.empty()) return {};
  const bool is_secret = is_hiding(air, options);
  Witnesses witnesses(air, traces, is_secret, download);
  // Counting the tuples takes far longer than a proof, and the counts alone nearly always settle
  // it.
  air::CountSurvey survey = witnesses.survey_counts(rules, readable_buses(rules, options));
  const CheckReport report{witnesses.unbalanced_buses(rules, survey.may_wrap)};
  if (!report.failures.empty()) fail_with_findings(report, is_secret);
  return std::move(survey.warnings);
}

std::vector<std::string> warnings_about(const AirState& air, const std::optional<Key>& key) {
  const std::optional<air::Definition> keyed =
      key ? air.system.completed_by(air, *key) : std::nullopt;
  return air::warnings_about(keyed ? *keyed : air.as_written(), modulus_of(air.field()));
}

void fail_with_findings(const CheckReport& report, bool is_secret) {
  if (report.failures.empty()) {
    fail(ErrorCode::kInternal,
         "the traces satisfy the AIR, yet their proof failed, so the device may be faulty");
  }
  fail(ErrorCode::kUnsatisfied, "the traces break the AIR\n{}{}", fmt::join(report.failures, "\n"),
       is_secret ? "\nthe values are secret; `gyre check` shows them" : "");
}

}  // namespace gyre::protocol
