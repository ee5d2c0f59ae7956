#include "gyre/api/check.hpp"

#include <fmt/format.h>

#include "gyre/air/check/check.hpp"
#include "gyre/api/diagnosis.hpp"
#include "gyre/api/inputs.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/hal/trace_layout.hpp"
#include "gyre/shard/transforms.hpp"

namespace gyre {
namespace {

std::vector<air::HostColumn> host_columns(const air::Table& table, const TraceView& trace) {
  if (table.columns.empty()) return {};
  if (trace.memory != Memory::kHost) {
    fail_input("the trace of {} is in GPU memory, and `check` reads host memory",
               quote(table.name));
  }
  if (!trace.known_canonical) require_canonical(trace);
  const bool by_column = trace.layout == Layout::kColumnMajor;
  const size_t stride = runs_of(trace).stride;
  std::vector<air::HostColumn> columns;
  for (size_t i = 0; i < trace.n_columns; ++i) {
    columns.push_back({trace.data + (by_column ? i * stride : i), by_column ? 1 : stride,
                       trace.order == RowOrder::kStored});
  }
  return columns;
}

air::Witness witness_of(const detail::AirState& air, const Traces& traces) {
  const circle::StarkLayout layout =
      circle::make_layout(air.definition, detail::log_rows_of(air, traces, {}), {});
  circle::require_fixed_heights(layout, air.fixed_values());
  const std::vector<TraceView> views = detail::trace_views(layout, traces);
  air::Witness witness{
      &air.definition, {}, detail::ordered_public_values(air.definition, traces.public_values)};
  for (size_t i = 0; i < views.size(); ++i) {
    const air::Table& table = *layout.components[i].table;
    witness.tables.push_back(
        {&table, layout.components[i].log_rows, host_columns(table, views[i])});
    for (const auto [group, column] : table.fixed_columns) {
      witness.tables.back().fixed_columns.push_back({air.fixed_group(group).column(column).data()});
    }
  }
  return witness;
}

}  // namespace

CheckReport check(const Air& air, const Traces& traces, const std::optional<Key>& /*key*/) {
  const air::Witness witness = witness_of(state_of(air), traces);
  CheckReport report{air::failing_constraints(witness), air::warnings_about(*witness.air)};
  for (std::string& finding : air::unbalanced_buses(witness)) {
    report.failures.push_back(std::move(finding));
  }
  return report;
}

void detail::fail_with_diagnosis(shard::Rank& rank, const Air& air, const Traces& traces) {
  Traces on_host = traces;
  for (auto& [name, trace] : on_host.tables) {
    if (trace.view.memory == Memory::kHost) continue;
    const auto words = std::make_shared<std::vector<uint32_t>>(
        shard::download(rank, shard::upload(rank, trace.view).view()));
    trace.owner = words;
    trace.view = {.data = words->data(),
                  .n_rows = trace.view.n_rows,
                  .n_columns = trace.view.n_columns,
                  .order = RowOrder::kStored};
  }
  const CheckReport report = check(air, on_host);
  if (report.failures.empty()) {
    fail(ErrorCode::kInternal,
         "the traces satisfy the AIR, yet their proof failed, so the device may be faulty");
  }
  fail(ErrorCode::kUnsatisfied, "the traces break the AIR\n{}", fmt::join(report.failures, "\n"));
}

}  // namespace gyre
