#include "gyre/protocol/trace_sizes.hpp"

#include <algorithm>
#include <bit>

#include "gyre/air/compute/compute.hpp"
#include "gyre/air/traces/trace_files.hpp"
#include "gyre/air/traces/trace_layout.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/protocol/inputs.hpp"

namespace gyre::protocol {
namespace {

const air::TableRecipe& recipe_of(const air::Definition& air, size_t table) {
  static const air::TableRecipe kNone;
  return air.recipe ? air.recipe->tables[table] : kNone;
}

// The height that the AIR gives a table, if it does.
std::optional<size_t> stated_rows(const AirState& air, const air::Table& table) {
  if (table.log_rows) return size_t{1} << *table.log_rows;
  const std::optional<uint32_t> file = air::first_fixed_file(air.definition, table);
  return file ? std::optional(air.n_fixed_rows(*file)) : std::nullopt;
}

class Sizer {
 public:
  Sizer(const AirState& air, const Traces& traces) : air_(air), traces_(traces) {}

  air::Heights heights(bool needs_traces) const {
    const air::Definition& air = air_.definition;
    for (const auto& [name, trace] : traces_.tables) require_width(name, trace);
    for (const air::Input& input : air::inputs_of(air)) {
      if (needs_traces) rows_given(input.name);
    }
    air::Heights heights(air.tables.size());
    for (size_t i = 0; i < heights.size(); ++i) {
      if (const std::optional<size_t> n_rows = rows_of(i, needs_traces)) {
        heights[i] = std::countr_zero(*n_rows);
      }
      air::require_allowed_height(air.tables[i], heights[i]);
    }
    return heights;
  }

 private:
  void require_width(const std::string& name, const Trace& trace) const {
    const air::Definition& air = air_.definition;
    const std::span<const air::Input> inputs = air::inputs_of(air);
    const auto input = std::ranges::find(inputs, name, &air::Input::name);
    const size_t width = input != inputs.end()
                             ? input->columns.size()
                             : air.tables[table_named(air, name)].supplied().size();
    if (width == 0 || (trace.view.n_columns != width && trace.view.n_rows > 0)) {
      fail_input("{}: the trace has {} columns, but {} takes {}", origin_of(trace, name),
                 trace.view.n_columns, quote(name), width);
    }
  }

  size_t rows_given(const std::string& name) const {
    const Trace* trace = find_trace(traces_, name);
    if (trace == nullptr) fail_input("the input {} is missing", quote(name));
    if (trace->view.n_rows > air::kMaxRows) {
      fail_input("the input {} has more rows than the limit of {}", quote(name), air::kMaxRows);
    }
    return trace->view.n_rows;
  }

  // Such a formula reads only how long its sources are.
  uint64_t least_rows(air::Formula formula) const {
    const air::Definition& air = air_.definition;
    for (air::Instruction& read : formula) {
      if (read.operation != air::Operation::kRowsOf) continue;
      const air::Source& source = air.recipe->sources[read.index];
      if (source.kind == air::Source::Kind::kInput) {
        read = {.value = rows_given(air.recipe->inputs[source.owner].name)};
      } else {
        const Trace* trace = find_trace(traces_, air.tables[source.owner].name);
        read = {.value = trace == nullptr ? 0 : trace->view.n_rows};
      }
    }
    return formula.empty() ? 0 : air::compute_constant(formula, air_.field());
  }

  std::optional<size_t> rows_of(size_t index, bool needs_traces) const {
    const air::Table& table = air_.definition.tables[index];
    const air::TableRecipe& recipe = recipe_of(air_.definition, index);
    const Trace* trace = find_trace(traces_, table.name);
    if (trace != nullptr && recipe.padding.empty()) {
      blaming(origin_of(*trace, table.name),
              [&] { require_well_formed(trace->view, air_.field()); });
      return trace->view.n_rows;
    }
    const bool is_missing = trace == nullptr && !table.supplied().empty();
    if (is_missing && (table.optional || needs_traces)) return std::nullopt;
    const std::optional<size_t> stated = stated_rows(air_, table);
    if (is_missing || (stated && !needs_traces && trace == nullptr)) return stated;

    const uint64_t least = std::max<uint64_t>(trace == nullptr ? 0 : trace->view.n_rows,
                                              least_rows(recipe.least_rows));
    const uint64_t most = stated.value_or(air::kMaxRows / 2);
    if (least > most) {
      // How many it needs would tell the length of an input, which may be secret.
      fail_input("table {} needs more than the {} rows that it can have", quote(table.name), most);
    }
    return stated.value_or(std::bit_ceil(std::max<uint64_t>(least, 2)));
  }

  const AirState& air_;
  const Traces& traces_;
};

}  // namespace

air::Heights whole_heights(const AirState& air, const Traces& traces, bool needs_traces) {
  return Sizer(air, traces).heights(needs_traces);
}

}  // namespace gyre::protocol
