#include "gyre/air/parse/table_parser.hpp"

#include <fmt/core.h>

#include <bit>
#include <utility>

#include "gyre/base/text.hpp"

namespace gyre::air {
namespace {

// The index that the next item of `list` will have.
template <class T>
uint32_t next_index(const std::vector<T>& list) {
  return static_cast<uint32_t>(list.size());
}

std::optional<uint32_t> read_log_height(const std::optional<Value>& value) {
  if (!value) return std::nullopt;
  const uint64_t rows = value->integer(kMaxRows);
  if (rows == 0) value->fail(quote(value->key()) + " must be a power of two, not 0");
  if (!std::has_single_bit(rows)) {
    value->fail(fmt::format("{} must be a power of two, not {}; the nearest are {} and {}",
                            quote(value->key()), rows, std::bit_floor(rows), std::bit_ceil(rows)));
  }
  return std::countr_zero(rows);
}

class TableParser {
 public:
  TableParser(const Value& object, Draft& draft) : object_(object), draft_(draft) {}

  Table parse(const std::string& name) {
    table_.name = name;
    read_height();
    read_columns();
    read_cached();
    read_fixed();
    read_publics();
    require_height_source();
    if (const std::optional<Value> lets = object_.find("let")) read_lets(*lets, scope_, table_);
    for (const Value& item : object_.items_of("constraints")) {
      const std::string role = constraint_role(table_.constraints.size());
      table_.constraints.push_back(read_expression(item.in_role(role), scope_, table_));
    }
    read_lookups(object_.items_of("lookups"), scope_, table_, draft_);
    return std::move(table_);
  }

 private:
  static void require_room(const Value& item, size_t count, std::string_view noun) {
    if (count == kMaxColumns) {
      item.fail(fmt::format("more {} than the limit of {}", noun, kMaxColumns));
    }
  }

  void read_height() {
    table_.log_rows = read_log_height(object_.find("rows"));
    table_.log_max_rows = read_log_height(object_.find("max_rows"));
    if (table_.log_rows && table_.log_max_rows) object_.fail("give 'rows' or 'max_rows', not both");
    const std::optional<Value> optional = object_.find("optional");
    table_.optional = optional && optional->boolean();
  }

  void read_columns() {
    for (const Value& item : object_.require("columns").items()) {
      require_room(item, table_.columns.size(), "columns");
      scope_.declare(item.string(), {Op::kColumn, next_index(table_.columns)}, item.place());
      table_.columns.push_back(item.string());
    }
  }

  void read_cached() {
    std::vector<bool> is_cached(table_.columns.size());
    for (const Value& group : object_.items_of("cached")) {
      std::vector<uint32_t>& indices = table_.cached.emplace_back();
      for (const Value& item : group.items()) {
        const std::string& name = item.string();
        const Scope::Symbol* symbol = scope_.find(name);
        if (symbol == nullptr || symbol->op != Op::kColumn) {
          item.fail(fmt::format("'cached' names {}, which is not in 'columns'{}", quote(name),
                                suggest(name, table_.columns)));
        }
        if (is_cached[symbol->index])
          item.fail(fmt::format("'cached' names {} twice", quote(name)));
        is_cached[symbol->index] = true;
        indices.push_back(symbol->index);
      }
      if (indices.empty()) group.fail("a group of 'cached' is empty");
    }
  }

  void read_fixed() {
    const std::optional<Value> fixed = object_.find("fixed");
    if (!fixed) return;
    for (const Value& group : fixed->is_list() ? fixed->items() : std::vector{*fixed}) {
      read_fixed_group(
          group.in_role(fmt::format("fixed group {}", table_.fixed_groups.size() + 1)));
    }
  }

  void read_fixed_group(const Value& object) {
    object.allow_keys({"file", "columns", "id"});
    FixedGroup group{.file = object.require("file").string()};
    if (group.file.empty() || group.file.find('\0') != std::string::npos) {
      object.fail(fmt::format("'file' must be a path, not {}", quote(group.file)));
    }
    if (const std::optional<Value> id = object.find("id")) {
      group.id = id->string();
      if (group.id.empty() || group.id.size() > kMaxNameBytes) {
        id->fail(fmt::format("'id' must have 1 to {} bytes", kMaxNameBytes));
      }
    }
    for (const Value& item : object.require("columns").items()) {
      const auto index = static_cast<uint32_t>(table_.fixed_columns.size() + group.columns.size());
      require_room(item, index, "fixed columns");
      scope_.declare(item.string(), {Op::kFixed, index}, item.place());
      group.columns.push_back(item.string());
    }
    if (group.columns.empty()) object.fail("'columns' is empty");

    const uint32_t group_index = share(group, object);
    table_.fixed_groups.push_back(group_index);
    for (uint32_t column = 0; column < group.columns.size(); ++column) {
      table_.fixed_columns.push_back({group_index, column});
    }
  }

  // The group's index in the AIR: that of an earlier group with its id, or a new one.
  uint32_t share(const FixedGroup& group, const Value& object) {
    std::vector<FixedGroup>& groups = draft_.air.fixed_groups;
    uint32_t index = next_index(groups);
    if (!group.id.empty()) index = draft_.fixed_groups.emplace(group.id, index).first->second;
    if (index == groups.size()) groups.push_back(group);
    if (groups[index].file != group.file || groups[index].columns != group.columns) {
      object.fail(fmt::format("an earlier group has the id {}, but {}", quote(group.id),
                              groups[index].file != group.file ? "another file" : "other columns"));
    }
    return index;
  }

  void read_publics() {
    std::vector<std::string>& publics = draft_.air.publics;
    for (const Value& item : object_.items_of("public")) {
      require_room(item, table_.publics.size(), "public values");
      const auto [entry, is_new] = draft_.publics.emplace(item.string(), next_index(publics));
      if (is_new) publics.push_back(item.string());
      scope_.declare(item.string(), {Op::kPublic, entry->second}, item.place());
      table_.publics.push_back(entry->second);
    }
  }

  void require_height_source() const {
    if (!table_.columns.empty()) return;
    if (table_.optional) {
      object_.fail("an optional table needs columns, since its trace says whether it is present");
    }
    if (!table_.log_rows && table_.fixed_groups.empty()) {
      object_.fail("a table without columns needs 'rows' or 'fixed' to give its height");
    }
  }

  Value object_;
  Draft& draft_;
  Scope scope_;
  Table table_;
};

}  // namespace

void read_table(const Value& object, Draft& draft) {
  const uint32_t index = next_index(draft.air.tables);
  const std::string role = fmt::format("table {}", index + 1);
  Value table = object.in_role(role);
  if (const std::optional<Value> name = table.find("name")) table = object.in_table(name->label());
  table.allow_keys({"name", "columns", "rows", "max_rows", "optional", "fixed", "public", "let",
                    "constraints", "lookups", "cached"});
  const std::string& name = table.require("name").label();
  if (!draft.tables.emplace(name, index).second) table.fail("an earlier table has this name");
  draft.air.tables.push_back(TableParser(table, draft).parse(name));
}

}  // namespace gyre::air
