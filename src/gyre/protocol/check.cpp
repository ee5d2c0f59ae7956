#include "gyre/api/check.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "gyre/air/check/check.hpp"
#include "gyre/air/check/lookup_rules.hpp"
#include "gyre/protocol/inputs.hpp"
#include "gyre/runtime/driver.hpp"
#include "gyre/api/running.hpp"
#include "gyre/api/swirl_parts.hpp"
#include "gyre/protocol/check.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/air/traces/trace_layout.hpp"
#include "gyre/swirl/air_rules.hpp"
#include "gyre/swirl/keygen/key_constraints.hpp"

namespace gyre {
namespace {

TraceView column_of(TraceView trace, size_t index) {
  const size_t stride = runs_of(trace).stride;
  trace.data += index * (trace.layout == Layout::kColumnMajor ? stride : 1);
  trace.n_columns = 1;
  trace.stride = stride;
  return trace;
}

// Gives the traces' values to the checks, and keeps the columns that it has downloaded for them.
class Witnesses {
 public:
  Witnesses(const detail::AirState& air, const Traces& traces, const Device* device = nullptr)
      : air_(air), traces_(traces), device_(device), heights_(detail::heights_of(air, traces)) {}

  // `rules` has the AIR's tables and columns, but perhaps other constraints and lookups.
  air::Witness under(const air::Definition& rules) {
    air::Witness witness{
        &rules, {}, detail::ordered_public_values(air_, traces_.public_values), air_.field()};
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
      column = downloads_.emplace_back(detail::downloaded(*device_, column, air_.field())).view;
    }
    return {column.data, column.layout == Layout::kColumnMajor ? 1 : column.stride,
            column.order == RowOrder::kStored};
  }

  const detail::AirState& air_;
  const Traces& traces_;
  const Device* device_;
  air::Heights heights_;
  std::vector<Trace> downloads_;
};

// Nothing unless a SWIRL key, which must agree with the AIR, has constraints that the AIR lacks.
std::optional<air::Definition> rules_from_key(const detail::AirState& air,
                                              const std::optional<Key>& key) {
  if (!air.is_swirl() || !key ||
      std::ranges::all_of(air.definition.tables, swirl::states_constraints)) {
    return std::nullopt;
  }
  return swirl::with_constraints_of(*detail::swirl_key_for(air, *key).key, air.definition);
}

void require_complete_rules(const detail::AirState& air, const std::optional<Key>& key) {
  if (!air.is_swirl()) {
    if (key) detail::circle_key_for(air, *key);
  } else if (key) {
    detail::require_agreement(air, *key);
  } else {
    swirl::require_all_constraints(air.definition);
  }
}

// Cached columns that are given stand for those of the trace, which may hold anything.
std::vector<bool> readable_buses(const air::Definition& rules, const ProveOptions& options) {
  std::vector<bool> buses(rules.buses.size(), true);
  for (const CachedColumns& cached : options.cached) {
    const air::Table& table = rules.tables[detail::table_named(rules, state_of(cached).table)];
    for (const air::Lookup& lookup : table.lookups) buses[lookup.bus] = false;
  }
  return buses;
}

void append(std::vector<std::string>& findings, const std::vector<std::string>& more) {
  findings.insert(findings.end(), more.begin(), more.end());
}

}  // namespace

CheckReport check(const Air& air, const Traces& traces, const std::optional<Key>& key) {
  CheckReport report = detail::check_traces(air, traces, key);
  if (key) detail::require_key_fits(air, traces, *key);
  return report;
}

CheckReport detail::check_traces(const Air& air, const Traces& traces,
                                 const std::optional<Key>& key) {
  const AirState& state = state_of(air);
  require_complete_rules(state, key);
  const std::optional<air::Definition> keyed = rules_from_key(state, key);
  const air::Definition& rules = keyed ? *keyed : state.definition;
  Witnesses witnesses(state, traces);
  for (const auto& [name, trace] : traces.tables) {
    if (trace.view.memory != Memory::kHost) {
      fail_input("the trace of {} is in GPU memory, and `check` reads host memory", quote(name));
    }
    if (!trace.view.known_canonical) require_canonical(trace.view, state.field());
  }
  CheckReport report{air::failing_constraints(witnesses.under(rules)), air::warnings_about(rules)};
  const std::vector<bool> every_bus(rules.buses.size(), true);
  append(report.failures, witnesses.unbalanced_buses(rules, every_bus));
  append(report.warnings, witnesses.survey_counts(rules, every_bus).warnings);
  return report;
}

void detail::require_key_fits(const Air& air, const Traces& traces, const Key& key) {
  // Only the heights are read, so the planner need not know where the traces are.
  Traces heights = traces;
  for (auto& [name, trace] : heights.tables) trace.view.memory = Memory::kHost;
  Prover(Device::open("cpu"), air).make_key(heights, {.key = key});
}

std::vector<std::string> detail::require_integer_balance(const Air& air, const Traces& traces,
                                                         const ProveOptions& options,
                                                         const Device* device) {
  const AirState& state = state_of(air);
  const std::optional<air::Definition> keyed = rules_from_key(state, options.key);
  const air::Definition& rules = keyed ? *keyed : state.definition;
  if (rules.buses.empty()) return {};
  Witnesses witnesses(state, traces, device);
  // Counting the tuples takes far longer than a proof, and the counts alone nearly always settle
  // it.
  air::CountSurvey survey = witnesses.survey_counts(rules, readable_buses(rules, options));
  const CheckReport report{witnesses.unbalanced_buses(rules, survey.may_wrap)};
  if (!report.failures.empty()) fail_with_findings(report);
  return std::move(survey.warnings);
}

Trace detail::downloaded(const Device& device, const TraceView& view, Field field) {
  Ops& ops = state_of(device).ops();
  const auto words = std::make_shared<std::vector<uint32_t>>(
      ops.download(copy_to_device(ops, field, view).view()));
  return {{.data = words->data(),
           .n_rows = view.n_rows,
           .n_columns = view.n_columns,
           .order = field == Field::kM31 ? RowOrder::kStored : RowOrder::kExecution,
           .is_montgomery = view.is_montgomery},
          words};
}

void detail::fail_with_diagnosis(const Job& job) {
  Traces on_host = job.traces;
  for (auto& [name, trace] : on_host.tables) {
    if (trace.view.memory == Memory::kHost) continue;
    trace = downloaded(job.prover.device, trace.view, job.air.field());
  }
  fail_with_findings(check_traces(job.prover.air, on_host, job.options.key));
}

void detail::fail_with_findings(const CheckReport& report) {
  if (report.failures.empty()) {
    fail(ErrorCode::kInternal,
         "the traces satisfy the AIR, yet their proof failed, so the device may be faulty");
  }
  fail(ErrorCode::kUnsatisfied, "the traces break the AIR\n{}", fmt::join(report.failures, "\n"));
}

}  // namespace gyre
