#include "gyre/cli/bench/workloads.hpp"

#include <algorithm>

#include "gyre/air/definition.hpp"
#include "gyre/air/parse/air_file.hpp"
#include "gyre/air/traces/trace_layout.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/base/threads.hpp"
#include "gyre/io/file.hpp"

namespace gyre::cli {

void Workload::add_table(const std::string& name, io::HostTable table, RowOrder order) {
  const auto owner = std::make_shared<const io::HostTable>(std::move(table));
  const TraceView view{.data = owner->data(),
                       .n_rows = owner->n_rows(),
                       .n_columns = owner->n_columns(),
                       .order = order};
  traces.tables[name] = {view, owner};
}

void Workload::hide() {
  const AirBuilder builder = AirBuilder::parse(air_json);
  builder.set_secret(true);
  air_json = builder.to_json();
  hides = binds_statement = true;
}

ProveOptions Workload::prove_options(const jobs::SettingsFlags& flags, Protocol protocol) const {
  // Below this height the production presets leave WHIR no round.
  constexpr uint32_t kLeastLogStack = 11;
  // Circle's settings start from the peer's, so that the proofs are equal.
  ProveOptions options = protocol::options_from(
      flags, protocol, {.circle = circle::Settings{}, .self_check = false, .reveal = !hides});
  options.key = key;
  swirl::Settings& settings = options.swirl;
  if (key) {
    if (flags.preset || flags.log_stack || flags.params) {
      fail_input("this workload takes its settings from its key");
    }
  } else if (log_stacked_height && !settings.params) {
    const uint32_t log_stack =
        flags.log_stack.value_or(std::max(*log_stacked_height, kLeastLogStack));
    settings.params = swirl::preset_params(settings.preset, log_stack);
    settings.params->max_degree = std::max(settings.params->max_degree, degree);
  }
  return options;
}

void pin(const Device& device, Traces& traces) {
  for (auto& [name, trace] : traces.tables) {
    TraceView& view = trace.view;
    const TraceRuns runs = runs_of(view);
    const std::shared_ptr<uint32_t[]> words = allocate_pinned(device, runs.count * runs.length);
    uint32_t* const to = words.get();
    const uint32_t* const from = view.data;
#pragma omp parallel for num_threads(usable_threads())
    for (size_t run = 0; run < runs.count; ++run)
      std::copy_n(from + run * runs.stride, runs.length, to + run * runs.length);
    view.data = to;
    view.stride = 0;
    trace.owner = words;
  }
}

Workload files_workload(const std::filesystem::path& folder) {
  Workload workload{.air_json = io::read_file(folder / "air.json", air::kMaxAirFileBytes),
                    .key = Key::load(folder / "key.bin")};
  workload.loaded_air = Air::load(folder / "air.json");
  workload.traces = load_traces(workload.air(), folder / "traces");
  for (const air::Table& table : air::load_air(folder / "air.json").tables) {
    if (table.cached.empty() || !workload.traces.tables.contains(table.name)) continue;
    workload.cached_tables.push_back(table.name);
  }
  return workload;
}

}  // namespace gyre::cli
