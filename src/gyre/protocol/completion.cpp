#include "gyre/protocol/completion.hpp"

#include <bit>

#include "gyre/air/compute/compute.hpp"
#include "gyre/air/traces/trace_files.hpp"
#include "gyre/air/traces/trace_layout.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/protocol/inputs.hpp"
#include "gyre/protocol/plain_air.hpp"
#include "gyre/protocol/trace_sizes.hpp"

namespace gyre::protocol {
namespace {

bool is_computed_public(const air::Definition& air, size_t index) {
  return air.recipe && air.recipe->is_computed_public[index];
}

PublicValues with_zeros_for_computed(const air::Definition& air, PublicValues values) {
  for (size_t i = 0; i < air.publics.size(); ++i) {
    if (is_computed_public(air, i)) values.emplace(air.publics[i], 0);
  }
  return values;
}

// Those of whole traces, of which no cell may be read.
Traces shapes_of(const air::Definition& plain, const air::Heights& heights, const Traces& given) {
  static constexpr uint32_t kUnread = 0;
  Traces shaped{{}, with_zeros_for_computed(plain, given.public_values)};
  for (size_t i = 0; i < heights.size(); ++i) {
    const air::Table& table = plain.tables[i];
    if (!heights[i] || table.columns.empty()) continue;
    shaped.tables[table.name].view = {.data = &kUnread,
                                      .n_rows = air::n_rows_of(heights[i]),
                                      .n_columns = table.columns.size(),
                                      .known_canonical = true};
  }
  return shaped;
}

void require_readable(const AirState& air, const TraceView& view) {
  if (view.memory != Memory::kHost) {
    fail_input("it is in GPU memory, and Gyre completes this AIR's traces from host memory");
  }
  if (view.order == RowOrder::kStored &&
      (air.system.traits.device_order != RowOrder::kStored || !std::has_single_bit(view.n_rows))) {
    fail_input("the stored order of rows is Circle's, and for a height that is a power of two");
  }
  require_addressable(view, air.field());
  if (!view.known_canonical) require_canonical(view, air.field());
}

air::Ingredients ingredients_of(const AirState& plain, const air::Heights& heights,
                                const Traces& given) {
  const air::Definition& air = plain.definition;
  air::Ingredients ingredients{air, plain.sweeps(), heights};
  // One that is both computed and given stays as given, so that a false claim fails.
  for (const uint32_t value :
       ordered_public_values(plain, with_zeros_for_computed(air, given.public_values))) {
    const bool is_given =
        given.public_values.contains(air.publics[ingredients.public_values.size()]);
    ingredients.public_values.push_back(is_given ? std::optional(value) : std::nullopt);
  }
  const auto view_of = [&](const std::string& name) -> TraceView {
    const Trace* trace = find_trace(given, name);
    if (trace == nullptr || trace->view.n_rows == 0) return {};
    blaming(origin_of(*trace, name), [&] { require_readable(plain, trace->view); });
    return trace->view;
  };
  for (const air::Input& input : air::inputs_of(air))
    ingredients.inputs.push_back(view_of(input.name));
  for (size_t i = 0; i < heights.size(); ++i) {
    if (const auto log_rows = heights[i]) require_fixed_heights(plain, air.tables[i], *log_rows);
    ingredients.tables.push_back(view_of(air.tables[i].name));
  }
  ingredients.fixed_column = [&plain](air::FixedColumn own) {
    return plain.fixed_group(own.group).column(own.column);
  };
  return ingredients;
}

Traces filled_by(air::Sweeper& sweeper, const air::Ingredients& ingredients, const Traces& given,
                 Traces shaped) {
  const air::Definition& air = ingredients.air;
  const air::Filled filled = air::fill(ingredients, sweeper);
  for (size_t i = 0; i < air.tables.size(); ++i) {
    const auto entry = shaped.tables.find(air.tables[i].name);
    if (entry == shaped.tables.end()) continue;
    const air::Placed& placed = filled.tables[i];
    Trace& whole = entry->second;
    whole.view.data = placed.words;
    whole.view.stride = placed.stride;
    whole.view.memory = sweeper.memory();
    whole.owner = placed.owner;
    if (const Trace* own = find_trace(given, entry->first)) {
      whole.origin = own->origin;
      if (!whole.owner) whole.owner = own->owner;
    }
  }
  for (size_t i = 0; i < air.publics.size(); ++i) {
    shaped.public_values[air.publics[i]] = filled.public_values[i];
  }
  return shaped;
}

bool fills(const AirState& air, const Traces& traces, std::optional<air::Degrees> limits) {
  const std::shared_ptr<const air::Recipe>& recipe = air.definition.recipe;
  const auto is_packed = [](const auto& entry) { return entry.second.view.packed != nullptr; };
  return !air.is_derived &&
         ((recipe && recipe->changes_traces) || (limits && !air.degrees.is_within(*limits)) ||
          std::ranges::any_of(traces.tables, is_packed));
}

struct Derivation {
  Air plain;
  air::Heights heights;
  bool computes = false;
};

// Empty if the AIR and the traces are whole as they are.
std::optional<Derivation> derive(const Air& air, const Traces& traces,
                                 std::optional<air::Degrees> limits, bool needs_traces) {
  const AirState& written = state_of(air);
  const bool computes = fills(written, traces, limits);
  const bool lacks_shapes = !needs_traces && traces.tables.empty();
  if (!computes && !needs_heights(written) && !lacks_shapes) return std::nullopt;
  const air::Heights heights = whole_heights(written, traces, needs_traces);
  return Derivation{plain_air(air, heights, limits), heights, computes};
}

Completed outline_of(const Derivation& derived, const Traces& traces) {
  const auto& [plain, heights, computes] = derived;
  Completed shaped{plain, shapes_of(state_of(plain).definition, heights, traces)};
  for (auto& [name, trace] : shaped.traces.tables) {
    if (const Trace* given = find_trace(traces, name); given != nullptr && !computes)
      trace = *given;
  }
  return shaped;
}

air::Degrees limits_of(const Air& air, const ProveOptions& options) {
  return state_of(air).system.degree_limits(state_of(air), options);
}

}  // namespace

bool computes_traces(const AirState& air, const ProveOptions& options) {
  return fills_traces(air, {}, options);
}

bool fills_traces(const AirState& air, const Traces& traces, const ProveOptions& options) {
  return fills(air, traces, air.system.degree_limits(air, options));
}

Completed complete(const Air& air, const Traces& traces, std::optional<air::Degrees> limits,
                   const ChooseSweeper& choose) {
  const std::optional<Derivation> derived = derive(air, traces, limits, true);
  if (!derived) return {air, traces};
  const auto& [plain, heights, computes] = *derived;
  if (!computes) return {plain, traces};

  const air::Ingredients ingredients = ingredients_of(state_of(plain), heights, traces);
  const Completed shaped{plain, shapes_of(ingredients.air, heights, traces)};
  const std::unique_ptr<air::Sweeper> host = air::host_sweeper(ingredients.sweeps);
  air::Sweeper* chosen = choose ? choose(shaped, air::scratch_bytes_to_fill(ingredients)) : nullptr;
  return {plain,
          filled_by(chosen != nullptr ? *chosen : *host, ingredients, traces, shaped.traces)};
}

Completed complete(const Air& air, const Traces& traces, const ProveOptions& options,
                   const ChooseSweeper& choose) {
  return complete(air, traces, limits_of(air, options), choose);
}

Completed prepare_completion(const Air& air, const Traces& traces, const ProveOptions& options) {
  const std::optional<Derivation> derived = derive(air, traces, limits_of(air, options), true);
  if (!derived) return {air, traces};
  const AirState& plain = state_of(derived->plain);
  if (derived->computes) plain.sweeps();
  const std::vector<air::FixedGroup>& groups = plain.definition.fixed_groups;
  for (uint32_t i = 0; i < groups.size(); ++i) {
    if (groups[i].has_formulas() && derived->heights[groups[i].table]) plain.fixed_group(i);
  }
  return outline_of(*derived, traces);
}

Completed outline(const Air& air, const Traces& traces, const ProveOptions& options) {
  const std::optional<Derivation> derived = derive(air, traces, limits_of(air, options), false);
  if (!derived) return {air, traces};
  return outline_of(*derived, traces);
}

std::vector<NamedColumn> columns_of(const Completed& whole, const air::Table& table) {
  const AirState& air = state_of(whole.air);
  std::vector<NamedColumn> columns;
  columns.reserve(table.fixed_columns.size() + table.columns.size());
  for (const auto [group, column] : table.fixed_columns) {
    columns.push_back({air.definition.fixed_groups[group].columns[column],
                       air.fixed_group(group).column(column).data()});
  }
  for (size_t i = 0; i < table.columns.size(); ++i) {
    const TraceView& view = whole.traces.tables.at(table.name).view;
    columns.push_back({table.columns[i], view.data + i * runs_of(view).stride});
  }
  return columns;
}

}  // namespace gyre::protocol
