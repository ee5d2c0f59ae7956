#include "gyre/air/parse/table_parser.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "gyre/air/heights.hpp"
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
    read_computed_columns();
    read_fixed();
    read_publics();
    require_height_source();
    read_words();
    if (const std::optional<Value> lets = object_.find("let")) read_lets(*lets, scope_, table_);
    for (const Value& item : object_.items_of("constraints")) read_constraint(item);
    read_lookups(object_.items_of("lookups"), scope_, table_, draft_);
    if (table_.columns.empty() && table_.fixed_groups.empty() && !table_.log_rows) {
      object_.fail("a table with no column of any kind needs 'rows'");
    }
    read_freedoms();
    draft_.recipe.tables.push_back(read_table_recipe(object_, scope_, table_, draft_));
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

  void add_column(const Declared& column) {
    require_room(column.value, table_.columns.size(), "columns");
    scope_.declare(column, {Op::kColumn, next_index(table_.columns)});
    table_.columns.push_back(column.name());
  }

  void read_columns() {
    for (const Declared& column : declared_in_list(object_.items_of("columns"), "columns")) {
      add_column(column);
    }
  }

  void read_computed_columns() {
    for (const Declared& column : declared_in_object(object_.find("computed"))) {
      add_column(column);
      ++table_.n_filled;
    }
  }

  // They follow the computed columns among the recipe's values.
  void read_words() {
    auto index = static_cast<uint32_t>(table_.n_filled);
    for (const Declared& word : declared_in_object(object_.find("words"))) {
      require_room(word.value, index - table_.n_filled, "words");
      scope_.declare(word, {Scope::kWord, index++});
    }
  }

  void read_constraint(const Value& item) {
    std::string role = constraint_role(table_.constraints.size());
    std::string name;
    if (item.is_object()) {
      item.in_role(role).allow_keys({"name", "zero"});
      name = item.in_role(role).title();
      role = constraint_role(table_.constraints.size(), name);
    }
    const Value text = item.is_object() ? item.in_role(role).require("zero") : item.in_role(role);
    table_.constraints.push_back(read_expression(text, scope_, table_));
    table_.constraints.back().name = name;
  }

  void read_freedoms() {
    const std::optional<Value> free = object_.find("free");
    if (!free) return;
    for (const Value& item : free->is_object() ? free->members() : free->items()) {
      std::optional<Expression> when;
      if (free->is_object()) {
        when = read_expression(item.in_role("free"), scope_, table_);
        when->text.clear();  // No message shows it, and each element of an array has a copy.
      }
      for (const uint32_t column : columns_named(when ? item.key() : item.string(), item)) {
        require_room(item, table_.freedoms.size(), "free columns");
        table_.freedoms.push_back({column, when});
      }
    }
  }

  // One column, or all of an array's.
  std::vector<uint32_t> columns_named(const std::string& name, const Value& item) const {
    std::vector<uint32_t> columns;
    const auto add = [&](const std::string& own) {
      const Scope::Symbol* symbol = scope_.find(own);
      if (symbol == nullptr || symbol->op != Op::kColumn) return false;
      columns.push_back(symbol->index);
      return true;
    };
    if (add(name)) return columns;
    while (add(fmt::format("{}[{}]", name, columns.size()))) continue;
    if (columns.empty()) {
      item.fail(fmt::format("'free' names {}, which is no column{}", quote(name),
                            suggest(name, table_.columns)));
    }
    return columns;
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
    if (const std::optional<Value> fixed = object_.find("fixed")) {
      for (const Value& group : fixed->is_list() ? fixed->items() : std::vector{*fixed}) {
        read_fixed_group(
            group.in_role(fmt::format("fixed group {}", table_.fixed_groups.size() + 1)));
      }
    }
    const std::optional<Value> periodic = object_.find("periodic");
    if (!periodic) return;
    std::vector<Declared> columns;
    for (const Value& member : periodic->members()) {
      columns.push_back({member.key(), std::nullopt, member});
    }
    std::ranges::sort(columns, {}, &Declared::base);
    if (!columns.empty()) add_formulas(columns, true);
  }

  void add_formulas(std::span<const Declared> columns, bool is_periodic) {
    const uint32_t index = next_index(draft_.air.fixed_groups);
    FixedGroup group{.id = table_.name, .table = next_index(draft_.air.tables)};
    group.log_rows = table_.log_rows;
    declare_fixed(columns, group);
    draft_.recipe.fixed[index] = read_fixed_formulas(columns, is_periodic, group, draft_);
    draft_.air.fixed_groups.push_back(std::move(group));
    add_group(index);
  }

  void declare_fixed(std::span<const Declared> columns, FixedGroup& group) {
    for (const Declared& column : columns) {
      const auto index = static_cast<uint32_t>(table_.fixed_columns.size() + group.columns.size());
      require_room(column.value, index, "fixed columns");
      scope_.declare(column, {Op::kFixed, index});
      group.columns.push_back(column.name());
    }
  }

  void add_group(uint32_t index) {
    table_.fixed_groups.push_back(index);
    for (uint32_t column = 0; column < draft_.air.fixed_groups[index].columns.size(); ++column) {
      table_.fixed_columns.push_back({index, column});
    }
  }

  void read_fixed_group(const Value& object) {
    object.allow_keys({"file", "columns", "id", "computed"});
    if (const std::optional<Value> computed = object.find("computed")) {
      if (object.members().size() > 1) object.fail("a group with 'computed' has no other key");
      const std::vector<Declared> columns = declared_in_object(computed);
      if (columns.empty()) object.fail("'computed' is empty");
      return add_formulas(columns, false);
    }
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
    declare_fixed(declared_in_list(object.require("columns").items(), "fixed columns"), group);
    if (group.columns.empty()) object.fail("'columns' is empty");
    add_group(share(group, object));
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
    for (const Declared& own : declared_in_list(object_.items_of("public"), "public values")) {
      add_public(own);
    }
    for (const Declared& own : declared_in_object(object_.find("computed_public"))) add_public(own);
  }

  void add_public(const Declared& own) {
    std::vector<std::string>& publics = draft_.air.publics;
    require_room(own.value, table_.publics.size(), "public values");
    const auto [entry, is_new] = draft_.publics.emplace(own.name(), next_index(publics));
    if (is_new) publics.push_back(own.name());
    scope_.declare(own, {Op::kPublic, entry->second});
    table_.publics.push_back(entry->second);
  }

  void require_height_source() const {
    if (!table_.supplied().empty()) return;
    if (table_.optional) {
      object_.fail("an optional table needs columns, since its trace says whether it is present");
    }
    if (!table_.log_rows && !first_fixed_file(draft_.air, table_) && !object_.find("least_rows")) {
      object_.fail(
          "a table without 'columns' needs 'rows', 'least_rows' or a file in 'fixed' to give its "
          "height");
    }
  }

  Value object_;
  Draft& draft_;
  Scope scope_;
  Table table_;
};

}  // namespace

void Draft::spend(size_t n_items, const Value& cause) {
  if (n_items > n_spare_items) {
    cause.fail(
        fmt::format("arrays and lets on other rows add more names and nodes to the AIR than "
                    "the limit of {}",
                    kMaxExpansion));
  }
  n_spare_items -= n_items;
}

void read_table(const Value& object, Draft& draft) {
  const uint32_t index = next_index(draft.air.tables);
  const std::string role = fmt::format("table {}", index + 1);
  Value table = object.in_role(role);
  if (const std::optional<Value> name = table.find("name")) table = object.in_table(name->label());
  table.allow_keys({"name", "columns", "rows", "max_rows", "optional", "fixed", "public", "let",
                    "constraints", "lookups", "cached", "computed", "words", "computed_public",
                    "periodic", "padding", "run", "least_rows", "free"});
  const std::string& name = table.require("name").label();
  if (!draft.tables.emplace(name, index).second) table.fail("an earlier table has this name");
  const Table& own = draft.air.tables.emplace_back(TableParser(table, draft).parse(name));
  draft.spend(own.columns.size() + own.fixed_columns.size() + own.publics.size() +
                  own.freedoms.size() + own.nodes.size(),
              table);
}

}  // namespace gyre::air
