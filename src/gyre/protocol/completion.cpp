#include "gyre/protocol/completion.hpp"

#include <algorithm>
#include <bit>

#include "gyre/air/compute/compute.hpp"
#include "gyre/air/traces/trace_files.hpp"
#include "gyre/air/traces/trace_layout.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/protocol/inputs.hpp"
#include "gyre/protocol/plain_air.hpp"

namespace gyre::protocol {
namespace {

using air::Column;

const air::TableRecipe& recipe_of(const air::Definition& air, size_t table) {
  static const air::TableRecipe kNone;
  return air.recipe ? air.recipe->tables[table] : kNone;
}

const Trace* find_trace(const Traces& traces, const std::string& name) {
  const auto found = traces.tables.find(name);
  return found == traces.tables.end() ? nullptr : &found->second;
}

std::string origin_of(const Trace& trace, const std::string& name) {
  return trace.origin.empty() ? "the trace of " + quote(name) : trace.origin;
}

// The height that the AIR gives a table, if it does.
std::optional<size_t> stated_rows(const AirState& air, const air::Table& table) {
  if (table.log_rows) return size_t{1} << *table.log_rows;
  for (const uint32_t group : table.fixed_groups) {
    if (!air.definition.fixed_groups[group].has_formulas()) return air.n_fixed_rows(group);
  }
  return std::nullopt;
}

// Decides the heights, from the sizes of what was given.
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
    return formula.empty() ? 0 : air::compute_constant(formula, {air_.field()});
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
      fail_input("table {} needs {} rows, but can have {}", quote(table.name), least, most);
    }
    return stated.value_or(std::bit_ceil(std::max<uint64_t>(least, 2)));
  }

  const AirState& air_;
  const Traces& traces_;
};

class Completer {
 public:
  Completer(const AirState& plain, const Traces& given, const air::Heights& heights)
      : air_(plain), definition_(plain.definition), given_(given), heights_(heights) {}

  Traces run() {
    read_public_values();
    for (const air::Input& input : air::inputs_of(definition_)) {
      const size_t n_rows = given_.tables.at(input.name).view.n_rows;
      inputs_.push_back(take(input.name, n_rows, input.columns.size(), input.columns.size()));
    }
    tables_.resize(heights_.size());
    for (size_t i = 0; i < heights_.size(); ++i) {
      if (heights_[i]) take_table(i);
    }
    const air::Sources sources = find_sources();
    air::Witness witness{&definition_, {}, {}, air_.field()};
    std::vector<io::HostTable*> owned;
    for (size_t i = 0; i < heights_.size(); ++i) {
      if (!heights_[i]) continue;
      witness.tables.push_back(compute_table(i, sources));
      owned.push_back(tables_[i].owned.get());
    }
    witness.public_values = ordered_public_values(air_, whole_.public_values);
    air::compute_intermediates(witness, owned);
    air::count_uses(witness, owned);
    return std::move(whole_);
  }

 private:
  struct Columns {
    std::vector<Column> all;
    std::shared_ptr<io::HostTable> owned;  // Null if they are the caller's.
  };

  // One that is both computed and given stays as given, so that a false claim fails.
  void read_public_values() {
    PublicValues values = whole_.public_values = given_.public_values;
    for (size_t i = 0; definition_.recipe && i < definition_.publics.size(); ++i) {
      if (definition_.recipe->is_computed_public[i]) values.emplace(definition_.publics[i], 0);
    }
    public_values_ = ordered_public_values(air_, values);
  }

  void require_readable(const TraceView& view) const {
    if (view.memory != Memory::kHost) {
      fail_input("it is in GPU memory, and Gyre completes this AIR's traces on the host");
    }
    if (view.order == RowOrder::kStored && (air_.system.traits.device_order != RowOrder::kStored ||
                                            !std::has_single_bit(view.n_rows))) {
      fail_input("the stored order of rows is Circle's, and for a height that is a power of two");
    }
    require_addressable(view, air_.field());
    if (!view.known_canonical) require_canonical(view, air_.field());
  }

  // The caller's own memory serves if it has all the cells, in the right form.
  Columns take(const std::string& name, size_t n_rows, size_t n_supplied, size_t n_columns) const {
    const Trace* trace = find_trace(given_, name);
    const TraceView view = trace == nullptr ? TraceView{} : trace->view;
    if (view.n_rows > 0) blaming(origin_of(*trace, name), [&] { require_readable(view); });
    const bool is_borrowed = view.n_rows == n_rows && n_supplied == n_columns && n_rows > 0 &&
                             view.layout == Layout::kColumnMajor &&
                             view.order == RowOrder::kExecution && !view.is_montgomery;
    Columns columns;
    if (!is_borrowed) {
      columns.owned =
          std::make_shared<io::HostTable>(io::allocate_table(n_rows, n_columns, quote(name)));
      if (view.n_rows > 0) copy_in_execution_order(view, columns.owned->column(0).data(), n_rows);
    }
    for (size_t i = 0; i < n_columns; ++i) {
      columns.all.push_back(is_borrowed ? Column(view.data + i * runs_of(view).stride, n_rows)
                                        : columns.owned->column(i));
    }
    return columns;
  }

  size_t rows_given(const air::Table& table) const {
    const Trace* trace = find_trace(given_, table.name);
    return trace == nullptr ? 0 : trace->view.n_rows;
  }

  void take_table(size_t index) {
    const air::Table& table = definition_.tables[index];
    const size_t n_rows = air::n_rows_of(heights_[index]);
    for (const uint32_t group : table.fixed_groups) {
      air::require_fixed_height(table, floor_log2(n_rows), definition_.fixed_groups[group],
                                air_.n_fixed_rows(group));
    }
    const Columns& columns = tables_[index] =
        take(table.name, n_rows, table.supplied().size(), table.columns.size());
    if (table.columns.empty()) return;
    const Trace* given = find_trace(given_, table.name);
    Trace& whole = whole_.tables[table.name] = given == nullptr ? Trace{} : *given;
    whole.view.known_canonical = true;
    if (!columns.owned) return;
    whole.view = {columns.owned->data(), n_rows, table.columns.size()};
    whole.view.known_canonical = true;
    whole.owner = columns.owned;
    const std::vector<air::Formula>& padding = recipe_of(definition_, index).padding;
    for (size_t i = 0; i < padding.size(); ++i) {
      air::compute_from_row({&padding[i], 1}, air_.field(), columns.owned->column(i),
                            rows_given(table));
    }
  }

  Column fixed_column(air::FixedColumn own) const {
    return air_.fixed_group(own.group).column(own.column);
  }

  // An absent table has no rows, and a padded one only those that were given.
  air::Sources find_sources() const {
    if (!definition_.recipe) return {};
    const auto column_of = [&](const air::Source& source) -> Column {
      if (source.kind == air::Source::Kind::kInput) return inputs_[source.owner].all[source.column];
      if (!heights_[source.owner]) return {};
      const air::Table& table = definition_.tables[source.owner];
      if (source.kind == air::Source::Kind::kFixed) {
        return fixed_column(table.fixed_columns[source.column]);
      }
      return tables_[source.owner].all[source.column].first(rows_given(table));
    };
    return {*definition_.recipe, map_vector(definition_.recipe->sources, column_of)};
  }

  air::TableValues compute_table(size_t index, const air::Sources& sources) {
    const air::Table& table = definition_.tables[index];
    const air::TableRecipe& recipe = recipe_of(definition_, index);
    const Columns& columns = tables_[index];
    const std::span supplied = std::span(columns.all).first(table.supplied().size());
    const air::Frame frame{
        air_.field(),
        air::n_rows_of(heights_[index]),
        {supplied.begin(), supplied.end()},
        map_vector(table.fixed_columns, [&](air::FixedColumn own) { return fixed_column(own); }),
        public_values_,
        &sources};
    io::HostTable none;
    const std::vector<uint32_t> results =
        air::compute_columns(recipe, frame, columns.owned ? *columns.owned : none);
    for (size_t i = 0; i < results.size(); ++i) {
      whole_.public_values.emplace(definition_.publics[recipe.publics[i].index], results[i]);
    }
    const auto on_host = [](Column column) { return air::HostColumn{column.data()}; };
    return {&table, floor_log2(frame.n_rows), map_vector(columns.all, on_host),
            map_vector(frame.fixed, on_host)};
  }

  const AirState& air_;
  const air::Definition& definition_;
  const Traces& given_;
  const air::Heights& heights_;
  std::vector<uint32_t> public_values_;
  std::vector<Columns> inputs_;
  std::vector<Columns> tables_;
  Traces whole_;
};

// Nothing binds those of an absent table, and the statement leaves them out.
void zero_uncomputed_publics(const air::Definition& air, const air::Heights& computed,
                             PublicValues& values) {
  for (size_t i = 0; i < air.tables.size(); ++i) {
    if (computed[i]) continue;
    for (const air::ComputedPublic& own : recipe_of(air, i).publics) {
      values.emplace(air.publics[own.index], 0);
    }
  }
}

}  // namespace

bool computes_traces(const AirState& air, std::optional<air::Degrees> limits) {
  const std::shared_ptr<const air::Recipe>& recipe = air.definition.recipe;
  return !air.is_derived &&
         ((recipe && recipe->changes_traces) || (limits && !air.degrees.is_within(*limits)));
}

Completed complete(const Air& air, const Traces& traces, std::optional<air::Degrees> limits) {
  const AirState& written = state_of(air);
  const bool computes = computes_traces(written, limits);
  if (!computes && !needs_heights(written)) return {air, traces};
  const air::Heights heights = Sizer(written, traces).heights(true);
  const Air plain = plain_air(air, heights, limits);
  if (!computes) return {plain, traces};
  Traces given = traces;
  zero_uncomputed_publics(written.definition, heights, given.public_values);
  return {plain, Completer(state_of(plain), given, heights).run()};
}

Completed complete(const Air& air, const Traces& traces, const ProveOptions& options) {
  return complete(air, traces, state_of(air).system.degree_limits(state_of(air), options));
}

Completed outline(const Air& air, const Traces& traces, const ProveOptions& options) {
  const AirState& written = state_of(air);
  const air::Degrees limits = written.system.degree_limits(written, options);
  const bool computes = computes_traces(written, limits);
  if (!computes && !needs_heights(written) && !traces.tables.empty()) return {air, traces};
  const air::Heights heights = Sizer(written, traces).heights(false);
  Completed shaped{plain_air(air, heights, limits), {{}, traces.public_values}};
  const air::Definition& plain = state_of(shaped.air).definition;
  zero_uncomputed_publics(plain, air::Heights(heights.size()), shaped.traces.public_values);
  for (size_t i = 0; i < heights.size(); ++i) {
    const air::Table& table = plain.tables[i];
    if (!heights[i] || table.columns.empty()) continue;
    static constexpr uint32_t kUnread = 0;
    const Trace* given = computes ? nullptr : find_trace(traces, table.name);
    shaped.traces.tables[table.name] = given != nullptr
                                           ? *given
                                           : Trace{{.data = &kUnread,
                                                    .n_rows = air::n_rows_of(heights[i]),
                                                    .n_columns = table.columns.size(),
                                                    .known_canonical = true}};
  }
  return shaped;
}

}  // namespace gyre::protocol
