#include "gyre/air/builder/air_draft.hpp"
#include "gyre/air/builder/expr_node.hpp"
#include "gyre/air/definition.hpp"
#include "gyre/air/parse/air_file.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/io/file.hpp"
#include "gyre/protocol/state.hpp"

namespace gyre {
namespace {

using detail::AirDraft;
using detail::ExprNode;
using detail::json_number;
using detail::member;
using detail::TableDraft;
using io::Json;

std::map<std::string, Expr> names_of(const air::Definition& air, const air::Table& table) {
  std::map<std::string, Expr> names;
  const auto add_column = [&](const std::string& name) {
    names[name] = ExprNode::cell(name, table.name);
  };
  const auto add_value = [&](const std::string& name) {
    names[name] = ExprNode::atom(name, table.name);
  };
  for (const std::string& name : table.columns) add_column(name);
  for (const auto& [group, column] : table.fixed_columns)
    add_column(air.fixed_groups[group].columns[column]);
  for (const uint32_t index : table.publics) add_value(air.publics[index]);
  for (const air::Let& let : table.lets) add_value(let.name);
  return names;
}

AirBuilder read_builder(std::string_view text, const std::string& origin,
                        const std::filesystem::path& folder) {
  const air::Definition definition = air::parse_air(text, origin, folder);
  AirBuilder builder;
  AirDraft& draft = state_of(builder);
  draft.json = io::parse_json(text, origin);
  draft.folder = folder;
  std::vector<Json> objects = std::exchange(member(draft.json, "tables").items, {});
  for (size_t i = 0; i < objects.size(); ++i) {
    const air::Table& table = definition.tables[i];
    draft.tables.push_back(std::make_shared<TableDraft>(
        TableDraft{table.name, std::move(objects[i]), names_of(definition, table)}));
  }
  return builder;
}

}  // namespace

AirBuilder::AirBuilder() : Handle(std::make_shared<AirDraft>()) {
  Json& json = state_of(*this).json;
  json.kind = Json::Kind::kObject;
  json.items.push_back(json_number(1, "gyre_air"));
}

AirBuilder AirBuilder::load(const std::filesystem::path& path) {
  return read_builder(io::read_file(path, air::kMaxAirFileBytes), io::display(path),
                      std::filesystem::absolute(path).parent_path());
}

AirBuilder AirBuilder::parse(std::string_view json) { return read_builder(json, "the AIR", ""); }

void AirBuilder::set_protocol(Protocol protocol) const {
  member(state_of(*this).json, "protocol", Json::Kind::kString).text = protocol_name(protocol);
}

void AirBuilder::set_bus_number(const std::string& bus, uint32_t number) const {
  Json& buses = member(state_of(*this).json, "buses", Json::Kind::kObject);
  member(buses, bus) = json_number(number, bus);
}

TableBuilder AirBuilder::add_table(const std::string& name, const TableOptions& options) const {
  Json json{.kind = Json::Kind::kObject};
  json.items.push_back(detail::json_string(name, "name"));
  if (options.rows) json.items.push_back(json_number(*options.rows, "rows"));
  if (options.max_rows) json.items.push_back(json_number(*options.max_rows, "max_rows"));
  if (options.optional) member(json, "optional", Json::Kind::kBoolean).text = "true";
  member(json, "columns");
  return {state_of(*this).tables.emplace_back(
      std::make_shared<TableDraft>(TableDraft{name, std::move(json)}))};
}

TableBuilder AirBuilder::table(const std::string& name) const {
  std::vector<std::string> known;
  for (const std::shared_ptr<TableDraft>& draft : state_of(*this).tables) {
    if (draft->name == name) return {draft};
    known.push_back(draft->name);
  }
  fail_input("the AIR has no table {}{}", quote(name), suggest(name, known));
}

Air AirBuilder::build(const AirOptions& options) const {
  return {std::make_shared<detail::AirState>(
      air::parse_air(to_json(), "the built AIR", state_of(*this).folder), options)};
}

std::string AirBuilder::to_json() const { return detail::write_air(state_of(*this)); }

void AirBuilder::save(const std::filesystem::path& path) const { io::write_file(path, to_json()); }

}  // namespace gyre
