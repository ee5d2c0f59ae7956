// The builder's arrays, and its part of docs/reference/computed.md.

#include "gyre/air/builder/air_draft.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"

namespace gyre {
namespace {

using detail::ExprNode;
using detail::TableDraft;
using Json = nlohmann::ordered_json;
using Place = Json::json_pointer;

std::string element_name(const std::string& name, size_t index) {
  return fmt::format("{}[{}]", name, index);
}

Expr declare(TableDraft& table, const std::string& name, bool is_public) {
  return table.declare(
      name, is_public ? ExprNode::atom(name, table.name) : ExprNode::cell(name, table.name));
}

std::vector<Expr> declare_array(TableDraft& table, const char* key, const std::string& name,
                                size_t size) {
  std::vector<Expr> elements;
  elements.reserve(size);
  for (size_t i = 0; i < size; ++i) {
    elements.push_back(declare(table, element_name(name, i), std::string_view(key) == "public"));
  }
  table.json[key].push_back(element_name(name, size));
  return elements;
}

// A pointer would take an object that is not there yet for a list, if the name were a number.
Place member(TableDraft& table, const std::string& key, const std::string& name) {
  if (!table.json.contains(key)) table.json[key] = Json::object();
  return Place() / key / name;
}

Expr define(TableDraft& table, const std::string& key, const std::string& name, const Place& place,
            const Expr& formula) {
  const bool is_public = key == "computed_public";
  Expr value = declare(table, name, is_public);
  if (!is_public) table.may_recur[name] = table.formulas.size();
  table.formulas.push_back({place, formula});
  return value;
}

Expr define_one(TableDraft& table, const std::string& key, const std::string& name,
                const Expr& formula) {
  return define(table, key, name, member(table, key, name), formula);
}

std::vector<Expr> define_array(TableDraft& table, const std::string& key, const std::string& name,
                               const std::vector<Expr>& formulas) {
  const Place place = member(table, key, name);
  if (table.names.contains(name)) {
    fail_input("table {} already has the name {}", quote(table.name), quote(name));
  }
  std::vector<Expr> elements;
  elements.reserve(formulas.size());
  for (size_t i = 0; i < formulas.size(); ++i) {
    elements.push_back(define(table, key, element_name(name, i), place / i, formulas[i]));
  }
  table.json[place] = Json::array();
  return elements;
}

}  // namespace

void AirBuilder::add_input(const std::string& name, const std::vector<std::string>& columns) const {
  state_of(*this).json["inputs"].push_back(columns.empty()
                                               ? Json{{"name", name}, {"bytes", true}}
                                               : Json{{"name", name}, {"columns", columns}});
}

std::vector<Expr> TableBuilder::column_array(const std::string& name, size_t size) const {
  return declare_array(state_of(*this), "columns", name, size);
}

std::vector<Expr> TableBuilder::public_array(const std::string& name, size_t size) const {
  return declare_array(state_of(*this), "public", name, size);
}

std::vector<Expr> TableBuilder::let_array(const std::string& name,
                                          const std::vector<Expr>& values) const {
  return array_of(values.size(), [&](size_t i) { return let(element_name(name, i), values[i]); });
}

Expr TableBuilder::compute(const std::string& name, const Expr& formula) const {
  return define_one(state_of(*this), "computed", name, formula);
}

Expr TableBuilder::word(const std::string& name, const Expr& formula) const {
  return define_one(state_of(*this), "words", name, formula);
}

Expr TableBuilder::compute_public(const std::string& name, const Expr& formula) const {
  return define_one(state_of(*this), "computed_public", name, formula);
}

std::vector<Expr> TableBuilder::compute_array(const std::string& name,
                                              const std::vector<Expr>& formulas) const {
  return define_array(state_of(*this), "computed", name, formulas);
}

std::vector<Expr> TableBuilder::word_array(const std::string& name,
                                           const std::vector<Expr>& formulas) const {
  return define_array(state_of(*this), "words", name, formulas);
}

std::vector<Expr> TableBuilder::compute_public_array(const std::string& name,
                                                     const std::vector<Expr>& formulas) const {
  return define_array(state_of(*this), "computed_public", name, formulas);
}

Expr TableBuilder::compute_fixed(const std::string& name, const Expr& formula) const {
  TableDraft& table = state_of(*this);
  Expr value = declare(table, name, false);
  Json& groups = table.json["fixed"];
  if (groups.is_object()) groups = Json::array({groups});
  if (groups.empty() || !groups.back().contains("computed")) {
    groups.push_back(Json{{"computed", Json::object()}});
  }
  table.formulas.push_back({Place("/fixed") / (groups.size() - 1) / "computed" / name, formula});
  return value;
}

Expr TableBuilder::periodic(const std::string& name, const std::vector<Expr>& values) const {
  TableDraft& table = state_of(*this);
  Expr value = declare(table, name, false);
  const Place place = member(table, "periodic", name);
  table.json[place] = Json::array();
  for (size_t i = 0; i < values.size(); ++i) table.formulas.push_back({place / i, values[i]});
  return value;
}

void TableBuilder::then(const Expr& value, const Expr& formula) const {
  TableDraft& table = state_of(*this);
  const ExprNode& node = *ExprNode::of(value);
  const auto found = table.may_recur.find(node.symbol);
  if (found == table.may_recur.end() || node.table != table.name) {
    fail_input("`then` takes a computed column or a word that was added to table {}, once",
               quote(table.name));
  }
  const Place place = table.formulas[found->second].place;
  table.formulas[found->second].place /= "start";
  table.formulas.push_back({place / "then", formula});
  table.may_recur.erase(found);
}

void TableBuilder::pad(const std::string& column, const Expr& formula) const {
  TableDraft& table = state_of(*this);
  table.formulas.push_back({member(table, "padding", column), formula});
}

void TableBuilder::set_least_rows(const Expr& formula) const {
  state_of(*this).formulas.push_back({Place("/least_rows"), formula});
}

void TableBuilder::mark_free(const std::string& column, const Expr& when) const {
  TableDraft& table = state_of(*this);
  if (table.json.contains("free") && table.json["free"].is_array()) {
    for (const Json& name : std::exchange(table.json["free"], Json::object())) {
      table.json["free"][name.get<std::string>()] = "1";
    }
  }
  table.freedoms.push_back({member(table, "free", column), when});
}

}  // namespace gyre
