// Tables are checked and saved under an AIR that only names their columns.

#include "gyre/api/swirl_tables.hpp"

#include <fmt/format.h>

#include "gyre/air/parse/air_file.hpp"
#include "gyre/air/traces/trace_layout.hpp"
#include "gyre/api/air_builder.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/io/file.hpp"
#include "gyre/io/table_file.hpp"
#include "gyre/protocol/check.hpp"
#include "gyre/swirl/driver/table_rules.hpp"
#include "gyre/swirl/format/codec.hpp"
#include "gyre/swirl/proof_system.hpp"

namespace gyre::swirl {
namespace {

using Tables = std::span<const TableParts>;

std::string fixed_name(size_t column) { return fmt::format("prep_{}", column); }
std::string fixed_file(const std::string& label) { return label + ".npy"; }
// A public name is one value in all of an AIR's tables, and OpenVM's share none.
std::string public_name(size_t table, size_t index) {
  return fmt::format("public_{}_{}", table, index);
}

void declare_columns(const TableBuilder& table, const TableKey& shape, const std::string& label) {
  for (size_t i = 0; i < shape.widths[0]; ++i) table.column(fmt::format("main_{}", i));
  for (size_t i = 0; shape.preprocessed && i < shape.widths[1]; ++i) {
    table.fixed_column(fixed_name(i), fixed_file(label));
  }
  for (size_t group = 0; group < shape.n_cached(); ++group) {
    std::vector<Expr> columns(shape.widths[shape.first_cached_part() + group]);
    for (size_t i = 0; i < columns.size(); ++i) {
      columns[i] = table.column(fmt::format("cached_{}_{}", group, i));
    }
    table.add_cached_group(columns);
  }
}

AirBuilder air_of(const Key& key, Tables tables) {
  AirBuilder air;
  air.set_protocol(Protocol::kSwirl);
  air.set_secret(false);
  for (size_t i = 0; i < tables.size(); ++i) {
    const TableKey& shape = key.tables[i];
    const std::string label = label_of(tables, i);
    const TableBuilder table = air.add_table(label, {.optional = !shape.is_required});
    declare_columns(table, shape, label);
    for (size_t k = 0; k < shape.n_public_values; ++k) table.public_value(public_name(i, k));
  }
  return air;
}

// Those of an absent table are zero.
PublicValues public_values_of(const Key& key, Tables tables) {
  PublicValues values;
  for (size_t i = 0; i < tables.size(); ++i) {
    for (size_t k = 0; k < key.tables[i].n_public_values; ++k) {
      values[public_name(i, k)] = tables[i].common ? tables[i].public_values[k] : 0;
    }
  }
  return values;
}

void copy_integers(const TraceView& trace, io::HostTable& out, size_t first_column) {
  if (trace.n_columns == 0) return;
  if (trace.memory != Memory::kHost) fail_input("a trace is in GPU memory, not the host's");
  if (!trace.known_canonical) require_canonical(trace, Field::kBabyBear);
  const size_t stride = runs_of(trace).stride;
  const bool by_column = trace.layout == gyre::Layout::kColumnMajor;
  for (size_t row = 0; row < trace.n_rows; ++row) {
    for (size_t column = 0; column < trace.n_columns; ++column) {
      const uint32_t word = trace.data[by_column ? column * stride + row : row * stride + column];
      out.column(first_column + column)[row] =
          trace.is_montgomery ? BabyBear{word}.integer() : word;
    }
  }
}

io::HostTable side_by_side(const TraceView& first, std::span<const Part> others = {}) {
  size_t n_columns = first.n_columns;
  for (const Part& part : others) n_columns += part.trace.n_columns;
  io::HostTable table(first.n_rows, n_columns);
  copy_integers(first, table, 0);
  size_t n_copied = first.n_columns;
  for (const Part& part : others) {
    copy_integers(part.trace, table, n_copied);
    n_copied += part.trace.n_columns;
  }
  return table;
}

// Calls `visit(label, values, is_fixed)` with each trace of `air_of`, and each group of its fixed
// columns that is given.
template <class Visit>
void for_each_file(const Key& key, Tables tables, Visit visit) {
  for (size_t i = 0; i < tables.size(); ++i) {
    const TableParts& table = tables[i];
    const bool has_fixed = key.tables[i].preprocessed && !table.parts.empty();
    if (has_fixed) visit(label_of(tables, i), side_by_side(table.parts[0].trace), true);
    if (!table.common) continue;
    const auto cached = std::span(table.parts).subspan(has_fixed ? 1 : 0);
    visit(label_of(tables, i), side_by_side(*table.common, cached), false);
  }
}

std::string public_json(const PublicValues& values) {
  std::vector<std::string> members;
  for (const auto& [name, value] : values)
    members.push_back(fmt::format(R"("{}": {})", name, value));
  return fmt::format("{{{}}}\n", fmt::join(members, ", "));
}

// A trace from an earlier export would pass for that of a table that is now absent.
}  // namespace

CheckReport check_tables(const gyre::Key& key, Tables tables) {
  const std::shared_ptr<const Key> rules = contents_of(key).key;
  require_shapes(*rules, tables);
  AirOptions options;
  Traces traces{.public_values = public_values_of(*rules, tables)};
  for_each_file(*rules, tables, [&](const std::string& label, io::HostTable values, bool is_fixed) {
    const auto owner = std::make_shared<const io::HostTable>(std::move(values));
    if (!is_fixed) {
      traces.tables[label] = {{owner->data(), owner->n_rows(), owner->n_columns()}, owner};
    }
    for (size_t i = 0; is_fixed && i < owner->n_columns(); ++i) {
      const std::span<const uint32_t> column = owner->column(i);
      options.fixed_files[fixed_file(label)][fixed_name(i)].assign(column.begin(), column.end());
    }
  });
  // Gyre's own key file is pinned to the AIR that it was made from.
  const gyre::Key bare = key_file_of({rules});
  const protocol::AirState air(
      air::parse_air(air_of(*rules, tables).to_json(), "the built AIR", ""), proof_system(),
      options);
  return protocol::check_traces(air, traces, bare);
}

void save_tables(const gyre::Key& key, Tables tables, const std::filesystem::path& folder) {
  const std::shared_ptr<const Key> rules = contents_of(key).key;
  require_shapes(*rules, tables);
  for (size_t i = 0; i < tables.size(); ++i) {
    if (rules->tables[i].preprocessed && tables[i].parts.empty()) {
      fail_input("table {}: the AIR file needs its preprocessed trace", quote(label_of(tables, i)));
    }
  }
  io::make_empty_folder(folder);
  io::make_empty_folder(folder / "traces");
  for_each_file(
      *rules, tables, [&](const std::string& label, const io::HostTable& values, bool is_fixed) {
        io::write_npy(is_fixed ? folder / fixed_file(label) : folder / "traces" / (label + ".npy"),
                      values);
      });
  io::write_file(folder / "traces/public.json", public_json(public_values_of(*rules, tables)));
  io::write_file(folder / "key.bin", encode(*rules));
  air_of(*rules, tables).save(folder / "air.json");  // Last, so that it marks a whole export.
}

}  // namespace gyre::swirl
