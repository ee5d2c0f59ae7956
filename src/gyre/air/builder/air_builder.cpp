#include "gyre/air/builder/air_draft.hpp"
#include "gyre/air/builder/expr_node.hpp"
#include "gyre/air/parse/air_file.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/io/file.hpp"
#include "gyre/io/json.hpp"

namespace gyre {
namespace {

using detail::AirDraft;
using detail::ExprNode;
using detail::ExprWriter;
using detail::LookupDraft;
using detail::TableDraft;
using Json = nlohmann::ordered_json;

// The key must be new. `operator[]` would search for it, which is quadratic over a table's lets.
void append_member(Json& object, const std::string& key, Json value) {
  if (object.is_null()) object = Json::object();
  object.get_ref<Json::object_t&>().emplace_back(key, std::move(value));
}

// nlohmann's parser would round an integer below -2^63 and drop the sign of -0. Such a number
// becomes a string of the same text, which is the same expression.
// NOLINTNEXTLINE(misc-no-recursion): io::kMaxJsonDepth bounds it.
Json to_editable(const io::Json& json) {
  using Kind = io::Json::Kind;
  if (json.kind == Kind::kString) return json.text;
  if (const std::optional<uint64_t> number = json.as_unsigned()) return *number;
  if (json.kind != Kind::kList && json.kind != Kind::kObject) {
    const Json scalar = Json::parse(json.text);
    return scalar.dump() == json.text ? scalar : Json(json.text);
  }
  Json copy = json.kind == Kind::kList ? Json::array() : Json::object();
  for (const io::Json& item : json.items) {
    if (json.kind == Kind::kList) {
      copy.push_back(to_editable(item));
    } else {
      append_member(copy, item.key, to_editable(item));
    }
  }
  return copy;
}

std::map<std::string, Expr> names_of(const air::Definition& air, const air::Table& table) {
  std::map<std::string, Expr> names;
  const auto add_column = [&](const std::string& name) {
    names[name] = ExprNode::cell(name, table.name);
  };
  const auto add_value = [&](const std::string& name) {
    names[name] = ExprNode::atom(name, table.name);
  };
  for (const std::string& name : table.columns) add_column(name);
  for (const auto& [group, column] : table.fixed_columns) {
    add_column(air.fixed_groups[group].columns[column]);
  }
  for (const uint32_t index : table.publics) add_value(air.publics[index]);
  for (const air::Let& let : table.lets) add_value(let.name);
  return names;
}

AirBuilder read_builder(std::string_view text, const std::string& origin,
                        const std::filesystem::path& folder) {
  const air::Definition definition = air::parse_air(text, origin, folder);
  AirBuilder builder;
  AirDraft& draft = state_of(builder);
  draft.json = to_editable(io::parse_json(text, origin));
  draft.folder = folder;
  Json objects = std::exchange(draft.json["tables"], Json::array());
  for (size_t i = 0; i < objects.size(); ++i) {
    const air::Table& table = definition.tables[i];
    draft.tables.push_back(std::make_shared<TableDraft>(
        TableDraft{table.name, std::move(objects[i]), names_of(definition, table)}));
  }
  return builder;
}

std::vector<Expr> roots_of(const TableDraft& table) {
  std::vector<Expr> roots = table.constraints;
  for (const auto& [name, value] : table.lets) roots.push_back(value);
  for (const LookupDraft& lookup : table.lookups) {
    roots.insert(roots.end(), lookup.values.begin(), lookup.values.end());
    roots.push_back(lookup.count);
  }
  return roots;
}

Json lookup_json(const LookupDraft& lookup, const ExprWriter& writer) {
  Json json;
  json["bus"] = lookup.bus;
  json["values"] = Json::array();
  for (const Expr& value : lookup.values) json["values"].push_back(writer.text(value));
  json["count"] = writer.text(lookup.count);
  if (lookup.weight != 1) json["weight"] = lookup.weight;
  if (lookup.batch) json["batch"] = *lookup.batch;
  return json;
}

Json table_json(const TableDraft& table) {
  size_t n_tried = 0;
  const std::vector<Expr> roots = roots_of(table);
  const ExprWriter writer(table.name, roots, [&] {
    for (;;) {
      std::string name = fmt::format("_{}", ++n_tried);
      if (!table.names.contains(name)) return name;
    }
  });
  Json json = table.json;
  for (const auto& [name, value] : table.lets) append_member(json["let"], name, writer.text(value));
  for (const auto& [name, text] : writer.lets()) append_member(json["let"], name, text);
  for (const Expr& value : table.constraints) json["constraints"].push_back(writer.text(value));
  for (const LookupDraft& lookup : table.lookups) {
    json["lookups"].push_back(lookup_json(lookup, writer));
  }
  return json;
}

}  // namespace

AirBuilder::AirBuilder() : Handle(std::make_shared<AirDraft>()) {
  state_of(*this).json["gyre_air"] = 1;
}

AirBuilder AirBuilder::load(const std::filesystem::path& path) {
  return read_builder(io::read_file(path, air::kMaxAirFileBytes), io::display(path),
                      std::filesystem::absolute(path).parent_path());
}

AirBuilder AirBuilder::parse(std::string_view json) { return read_builder(json, "the AIR", ""); }

void AirBuilder::set_protocol(Protocol protocol) const {
  state_of(*this).json["protocol"] = protocol_name(protocol);
}

void AirBuilder::set_bus_number(const std::string& bus, uint32_t number) const {
  state_of(*this).json["buses"][bus] = number;
}

TableBuilder AirBuilder::add_table(const std::string& name, const TableOptions& options) const {
  Json json;
  json["name"] = name;
  if (options.rows) json["rows"] = *options.rows;
  if (options.max_rows) json["max_rows"] = *options.max_rows;
  if (options.optional) json["optional"] = true;
  json["columns"] = Json::array();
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

std::string AirBuilder::to_json() const {
  const AirDraft& draft = state_of(*this);
  Json json = draft.json;
  Json& tables = json["tables"] = Json::array();
  for (const std::shared_ptr<TableDraft>& table : draft.tables)
    tables.push_back(table_json(*table));
  try {
    return json.dump(2) + '\n';
  } catch (const Json::type_error&) {
    fail_input("a name, an id or a path in the built AIR is not valid UTF-8");
  }
}

void AirBuilder::save(const std::filesystem::path& path) const { io::write_file(path, to_json()); }

}  // namespace gyre
