#include <algorithm>

#include "gyre/air/builder/air_draft.hpp"
#include "gyre/air/builder/expr_node.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"

namespace gyre {
namespace {

using detail::ExprNode;
using detail::TableDraft;
using Json = nlohmann::ordered_json;

Expr declare(TableDraft& table, const std::string& name, Expr value) {
  if (!table.names.emplace(name, value).second) {
    fail_input("table {} already has the name {}", quote(table.name), quote(name));
  }
  return value;
}

Json& fixed_group(Json& table, const std::string& file, const std::string& id) {
  Json& groups = table["fixed"];
  if (groups.is_object()) groups = Json::array({groups});  // A file may give one without a list.
  for (Json& group : groups) {
    if (group["file"] == file && group.value("id", "") == id) return group;
  }
  Json& group = groups.emplace_back();
  group["file"] = file;
  if (!id.empty()) group["id"] = id;
  return group;
}

}  // namespace

Expr TableBuilder::column(const std::string& name) const {
  TableDraft& table = state_of(*this);
  Expr result = declare(table, name, ExprNode::cell(name, table.name));
  table.json["columns"].push_back(name);
  return result;
}

Expr TableBuilder::fixed_column(const std::string& name, const std::string& file,
                                const std::string& id) const {
  TableDraft& table = state_of(*this);
  Expr result = declare(table, name, ExprNode::cell(name, table.name));
  fixed_group(table.json, file, id)["columns"].push_back(name);
  return result;
}

Expr TableBuilder::public_value(const std::string& name) const {
  TableDraft& table = state_of(*this);
  Expr result = declare(table, name, ExprNode::atom(name, table.name));
  table.json["public"].push_back(name);
  return result;
}

Expr TableBuilder::let(const std::string& name, const Expr& value) const {
  TableDraft& table = state_of(*this);
  Expr result = declare(table, name, ExprNode::atom(name, table.name));
  table.lets.emplace_back(name, value);
  return result;
}

void TableBuilder::add_cached_group(const std::vector<Expr>& columns) const {
  TableDraft& table = state_of(*this);
  Json group = Json::array();
  for (const Expr& column : columns) {
    const ExprNode& node = *ExprNode::of(column);
    if (node.column.empty() || node.offset != 0 || node.table != table.name) {
      fail_input("item {} of a cached group is not a column of table {}", group.size() + 1,
                 quote(table.name));
    }
    group.push_back(node.column);
  }
  table.json["cached"].push_back(std::move(group));
}

Expr TableBuilder::operator[](const std::string& name) const {
  if (name == "first" || name == "last") return ExprNode::atom(name);
  const TableDraft& table = state_of(*this);
  if (const auto found = table.names.find(name); found != table.names.end()) return found->second;
  std::vector<std::string> known(table.names.size());
  std::ranges::transform(table.names, known.begin(), [](const auto& entry) { return entry.first; });
  fail_input("table {} has no name {}{}", quote(table.name), quote(name), suggest(name, known));
}

TableBuilder TableBuilder::when(const Expr& condition) const {
  TableBuilder narrower = *this;
  narrower.condition_ = conditioned(condition);
  return narrower;
}

TableBuilder TableBuilder::in_batch(uint32_t batch) const {
  TableBuilder batched = *this;
  batched.batch_ = batch;
  return batched;
}

void TableBuilder::assert_zero(const Expr& value) const {
  state_of(*this).constraints.push_back(conditioned(value));
}

void TableBuilder::send(const std::string& bus, std::vector<Expr> values, const Expr& count,
                        uint32_t weight) const {
  state_of(*this).lookups.push_back({bus, std::move(values), conditioned(count), weight, batch_});
}

void TableBuilder::receive(const std::string& bus, std::vector<Expr> values,
                           const Expr& count) const {
  send(bus, std::move(values), -count, 0);
}

Expr TableBuilder::conditioned(const Expr& value) const {
  if (!condition_) return value;
  return ExprNode::of(value)->symbol == "1" ? *condition_ : *condition_ * value;
}

}  // namespace gyre
