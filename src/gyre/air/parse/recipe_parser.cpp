// The keys of an AIR file that say what Gyre computes.

#include <fmt/core.h>

#include <algorithm>

#include "gyre/air/parse/table_parser.hpp"
#include "gyre/base/text.hpp"
#include "gyre/base/utility.hpp"
#include "gyre/math/hash.hpp"

namespace gyre::air {
namespace {

std::string formula_role(const std::string& name) { return "the formula of " + quote(name); }

ComputedValue read_value(const Declared& declared, const FormulaScope& scope, Draft& draft) {
  ComputedValue own{declared.name(), declared.value.place().line};
  const std::string role = formula_role(own.name);
  const Value value = declared.value.in_role(role);
  if (value.is_object()) {
    value.allow_keys({"start", "then"});
    own.then = read_formula(value.require("then"), scope, draft);
  }
  own.formula = read_formula(value.is_object() ? value.require("start") : value, scope, draft);
  return own;
}

Instruction instruction_of(const Node& node, const Table& table, const FormulaScope& scope) {
  if (node.op == Op::kColumn) return instruction_for({node.op, node.index}, node.offset, scope);
  if (node.op != Op::kLet) return air::instruction_of(node);
  const Let& let = table.lets[node.index];
  return instruction_for({Op::kLet, let.offset == 0 ? node.index : let.original}, let.offset,
                         scope);
}

ComputedValue value_of(const Let& let, const Table& table, const FormulaScope& scope) {
  ComputedValue value{let.name, let.expression.line};
  for (NodeId id = let.expression.begin; id <= let.expression.root; ++id) {
    value.formula.push_back(instruction_of(table.nodes[id], table, scope));
  }
  // A let is an element of the field, even if it is one large integer.
  if (value.formula.size() == 1) value.formula.push_back({Operation::kPower, 1, 0, 0, 1});
  return value;
}

std::vector<Formula> read_padding(const Value& object, const Scope& scope, const Table& table,
                                  Draft& draft) {
  std::vector<Formula> padding(table.supplied().size());
  if (padding.empty()) object.fail("'padding' is for a table with 'columns'");
  for (const Declared& declared : declared_in_object(object)) {
    const std::string name = declared.name();
    const Scope::Symbol* symbol = scope.find(name);
    if (symbol == nullptr || symbol->op != Op::kColumn || symbol->index >= padding.size()) {
      declared.value.fail(fmt::format("'padding' names {}, which is not in 'columns'{}",
                                      quote(name), suggest(name, table.supplied())));
    }
    padding[symbol->index] = read_formula(declared.value.in_role(formula_role(name)), {}, draft);
  }
  const auto missing = std::ranges::find_if(padding, &Formula::empty);
  if (missing != padding.end()) {
    object.fail("'padding' lacks the column " + quote(table.columns[missing - padding.begin()]));
  }
  return padding;
}

void read_inputs(const Value& list, Draft& draft, Draft::Index& indices) {
  std::vector<Input>& inputs = draft.recipe.inputs;
  for (const Value& item : list.items()) {
    const std::string role = fmt::format("input {}", inputs.size() + 1);
    const Value object = item.in_role(role);
    if (inputs.size() == kMaxTables) {
      object.fail(fmt::format("more inputs than the limit of {}", kMaxTables));
    }
    object.allow_keys({"name", "columns", "bytes"});
    const std::optional<Value> bytes = object.find("bytes");
    Input input{.name = object.require("name").label(), .is_bytes = bytes && bytes->boolean()};
    if (draft.tables.contains(input.name) ||
        !indices.emplace(input.name, static_cast<uint32_t>(inputs.size())).second) {
      object.fail("a table or an earlier input has this name");
    }
    Scope names;
    for (const Declared& column : declared_in_list(object.items_of("columns"), "columns")) {
      names.declare(column, {});
      input.columns.push_back(column.name());
    }
    draft.spend(input.columns.size(), object);
    if (input.is_bytes != input.columns.empty()) {
      object.fail("give either 'columns' or \"bytes\": true");
    }
    if (input.is_bytes) input.columns = {"byte"};
    inputs.push_back(std::move(input));
  }
}

Source find_source(const Draft::WantedSource& wanted, const Draft& draft,
                   const Draft::Index& inputs) {
  const Definition& air = draft.air;
  const Place place{air.origin, wanted.line};
  const auto find_in = [&](std::span<const std::string> names) -> std::optional<uint32_t> {
    const auto found =
        wanted.column.empty() ? names.begin() : std::ranges::find(names, wanted.column);
    if (found == names.end()) return std::nullopt;
    return found - names.begin();
  };
  if (const auto input = inputs.find(wanted.owner); input != inputs.end()) {
    const std::vector<std::string>& names = draft.recipe.inputs[input->second].columns;
    if (const auto column = find_in(names)) return {Source::Kind::kInput, input->second, *column};
    place.fail(fmt::format("the input {} has no column {}{}", quote(wanted.owner),
                           quote(wanted.column), suggest(wanted.column, names)));
  }
  const auto owner = draft.tables.find(wanted.owner);
  if (owner == draft.tables.end()) place.fail("there is no input or table " + quote(wanted.owner));
  const Table& table = air.tables[owner->second];
  if (const auto column = find_in(table.supplied())) {
    return {Source::Kind::kSupplied, owner->second, *column};
  }
  if (wanted.column.empty()) {
    place.fail(fmt::format("rows({}) counts a file's rows, and that table has no 'columns'",
                           wanted.owner));
  }
  const auto name_of = [&](FixedColumn own) {
    return air.fixed_groups[own.group].columns[own.column];
  };
  if (const auto column = find_in(map_vector(table.fixed_columns, name_of))) {
    return {Source::Kind::kFixed, owner->second, *column};
  }
  place.fail(fmt::format("table {} has no column {} in 'columns' or 'fixed'", quote(wanted.owner),
                         quote(wanted.column)));
}

// They are computed last, so no formula can read one.
void mark_computed_publics(Draft& draft) {
  const Definition& air = draft.air;
  std::vector<bool>& is_computed = draft.recipe.is_computed_public;
  is_computed.resize(air.publics.size());
  for (const TableRecipe& table : draft.recipe.tables) {
    for (const ComputedPublic& own : table.publics) {
      if (is_computed[own.index]) {
        Place{air.origin}.fail("two tables compute the public value " +
                               quote(air.publics[own.index]));
      }
      is_computed[own.index] = true;
    }
  }
  const auto require_given = [&](const Formula& formula, const std::string& name) {
    for (const Instruction& read : formula) {
      if (read.operation != Operation::kPublic || !is_computed[read.index]) continue;
      Place{air.origin}.fail(fmt::format("{} reads the public value {}, which is computed after it",
                                         formula_role(name), quote(air.publics[read.index])));
    }
  };
  for (const TableRecipe& table : draft.recipe.tables) {
    for (const ComputedPublic& own : table.publics) {
      require_given(own.formula, air.publics[own.index]);
    }
    for (const Pass& pass : table.passes) {
      for (const uint32_t index : pass.values) {
        require_given(table.values[index].formula, table.values[index].name);
        require_given(table.values[index].then, table.values[index].name);
      }
    }
  }
}

}  // namespace

TableRecipe read_table_recipe(const Value& object, const Scope& scope, const Table& table,
                              Draft& draft) {
  std::vector<Declared> values = declared_in_object(object.find("computed"));
  TableRecipe recipe{.n_computed = values.size()};
  std::ranges::move(declared_in_object(object.find("words")), std::back_inserter(values));
  const FormulaScope all{Reading::kEverything, &scope,
                         static_cast<uint32_t>(table.supplied().size()),
                         static_cast<uint32_t>(values.size())};
  for (const Declared& value : values) recipe.values.push_back(read_value(value, all, draft));
  for (const Declared& own : declared_in_object(object.find("computed_public"))) {
    const std::string name = own.name();
    recipe.publics.push_back(
        {draft.publics.at(name), read_formula(own.value.in_role(formula_role(name)), all, draft)});
  }
  if (!values.empty() || !recipe.publics.empty()) {
    for (const Let& let : table.lets) {
      if (let.offset == 0) recipe.values.push_back(value_of(let, table, all));
    }
    schedule(recipe, draft.air.origin, table.name);
  }

  if (const std::optional<Value> padding = object.find("padding")) {
    recipe.padding = read_padding(*padding, scope, table, draft);
  }
  if (const std::optional<Value> least = object.find("least_rows")) {
    if (!table.supplied().empty() && recipe.padding.empty()) {
      least->fail("'least_rows' needs 'padding' for the table's columns");
    }
    recipe.least_rows = read_formula(least->in_role("least_rows"), {Reading::kSizesAlone}, draft);
  }
  if (const std::optional<Value> run = object.find("run")) {
    recipe.run = run->integer(kMaxRows);
    if (recipe.run == 0) run->fail("'run' must be at least 1");
  }
  draft.recipe.changes_traces |= table.n_filled > 0 || !recipe.publics.empty() ||
                                 !recipe.padding.empty() || !recipe.least_rows.empty();
  return recipe;
}

std::vector<FixedFormulas> read_fixed_formulas(std::span<const Declared> columns, bool is_periodic,
                                               FixedGroup& group, Draft& draft) {
  return map_vector(columns, [&](const Declared& column) {
    const std::string role = formula_role(column.name());
    const Value value = column.value.in_role(role);
    const std::vector<Value> items = is_periodic ? value.items() : std::vector{value};
    if (items.empty()) value.fail("a periodic column needs at least one value");
    return map_vector(items, [&](const Value& item) {
      group.id += &item == items.data() ? ';' : ':';
      std::ranges::copy_if(item.expression_text(), std::back_inserter(group.id),
                           [](char c) { return c > ' '; });
      return read_formula(item, {}, draft);
    });
  });
}

void finish_recipe(const std::optional<Value>& inputs, std::string_view file, Draft& draft) {
  Recipe& recipe = draft.recipe;
  Draft::Index input_indices;
  if (inputs) read_inputs(*inputs, draft, input_indices);
  for (const Draft::WantedSource& wanted : draft.wanted_sources) {
    recipe.sources.push_back(find_source(wanted, draft, input_indices));
  }
  mark_computed_publics(draft);
  recipe.changes_traces |= !recipe.inputs.empty();
  if (recipe.changes_traces || !recipe.fixed.empty()) {
    recipe.file_digest = blake2s(file);
    draft.air.recipe = std::make_shared<Recipe>(std::move(recipe));
  }
}

}  // namespace gyre::air
