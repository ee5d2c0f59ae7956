#include "gyre/swirl/driver/table_rules.hpp"

#include <algorithm>
#include <bit>

#include "gyre/air/definition.hpp"
#include "gyre/air/parse/expression_tokens.hpp"
#include "gyre/air/traces/trace_layout.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/swirl/layout.hpp"

namespace gyre::swirl {
namespace {

uint32_t stackable_log_rows(const Params& params, const TraceView& trace) {
  if (trace.order == RowOrder::kStored) {
    fail_input("the stored order of rows is Circle's, and SWIRL takes them in execution order");
  }
  if (!std::has_single_bit(trace.n_rows) || trace.n_rows > size_t{1} << params.log_stacked_height) {
    fail_input("a trace has {}, but a height is a power of two up to the stacked height, 2^{}",
               counted(trace.n_rows, "row"), params.log_stacked_height);
  }
  if (trace.n_columns != 0) require_well_formed(trace, Field::kBabyBear);
  return std::countr_zero(trace.n_rows);
}

void require_part(const Key& key, const TableKey& table, size_t part, const TraceView& trace,
                  size_t n_rows) {
  const char* kind = part == 0                          ? "common"
                     : part < table.first_cached_part() ? "preprocessed"
                                                        : "cached";
  if (trace.n_columns != table.widths[part]) {
    fail_input("its {} trace has {}, but the key has {}", kind, counted(trace.n_columns, "column"),
               table.widths[part]);
  }
  stackable_log_rows(key.params, trace);
  if (trace.n_rows != n_rows) {
    fail_input("its {} trace has {}, and should have {}", kind, counted(trace.n_rows, "row"),
               n_rows);
  }
}

std::optional<uint32_t> log_rows_of(const Key& key, const TableKey& shape,
                                    const TableParts& table) {
  if (!table.common) {
    if (shape.is_required) fail_input("it is required, but absent");
    if (shape.preprocessed && !table.parts.empty()) {
      require_part(key, shape, 1, table.parts[0].trace, size_t{1} << shape.preprocessed->log_rows);
    }
    return std::nullopt;
  }
  if (table.parts.size() + 1 != shape.widths.size()) {
    fail_input("it has {} preprocessed and cached traces, but the key has {}", table.parts.size(),
               shape.widths.size() - 1);
  }
  const size_t n_rows =
      shape.preprocessed ? size_t{1} << shape.preprocessed->log_rows : table.common->n_rows;
  require_part(key, shape, 0, *table.common, n_rows);
  for (size_t i = 0; i < table.parts.size(); ++i) {
    require_part(key, shape, i + 1, table.parts[i].trace, n_rows);
  }
  if (table.public_values.size() != shape.n_public_values) {
    fail_input("it has {}, but the key has {}", counted(table.public_values.size(), "public value"),
               shape.n_public_values);
  }
  if (!all_canonical(table.public_values, Field::kBabyBear)) {
    fail_input("a public value is not below the modulus {}", BabyBear::kModulus);
  }
  return std::countr_zero(n_rows);
}

}  // namespace

std::string label_of(std::span<const TableParts> tables, size_t index) {
  constexpr size_t kMostNameBytes = 120;
  std::string label = std::to_string(index) + '-';
  for (const char letter : std::string_view(tables[index].name).substr(0, kMostNameBytes)) {
    if (air::is_name_character(letter)) {
      label += letter;
    } else if (!label.ends_with('_')) {
      label += '_';
    }
  }
  return label.substr(0, label.find_last_not_of("-_") + 1);
}

void require_stackable(const Params& params, std::span<const TraceView> traces) {
  params.validate();
  if (traces.empty()) fail_input("every table is absent");
  if (!std::ranges::is_sorted(traces, std::greater(), &TraceView::n_rows)) {
    fail_input("the traces of a commitment must fall in height");
  }
  const uint64_t most_cells = uint64_t{params.max_stacked_width} << params.log_stacked_height;
  uint64_t n_cells = 0;
  for (const TraceView& trace : traces) {
    const uint32_t log_lifted_rows = std::max(stackable_log_rows(params, trace), params.log_skip);
    require_range("the number of columns", trace.n_columns, 0, air::kMaxColumns);
    n_cells += uint64_t{trace.n_columns} << log_lifted_rows;
    if (n_cells > most_cells) {
      fail_input("at a stacked height of 2^{} the traces fill more than the limit of {} columns",
                 params.log_stacked_height, params.max_stacked_width);
    }
  }
}

void require_shapes(const Key& key, std::span<const TableParts> tables) {
  if (tables.size() != key.tables.size()) {
    fail_input("the key has {}, not {}", counted(key.tables.size(), "table"), tables.size());
  }
  std::vector<std::optional<uint32_t>> log_rows;
  for (size_t i = 0; i < tables.size(); ++i) {
    try {
      log_rows.push_back(log_rows_of(key, key.tables[i], tables[i]));
    } catch (const Error& error) {
      fail_input("table {}: {}", quote(label_of(tables, i)), error.what());
    }
  }
  make_layout(key, log_rows);
}

}  // namespace gyre::swirl
