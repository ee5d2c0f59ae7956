
#include "gyre/air/builder/air_draft.hpp"
#include "gyre/air/parse/air_file.hpp"
#include "gyre/air/recipe.hpp"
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
using detail::PlacedExpr;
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
  for (const air::Let& let : table.lets) add_column(let.name);
  if (air.recipe) {
    const air::TableRecipe& recipe = air.recipe->tables[&table - air.tables.data()];
    for (const air::ComputedValue& value : recipe.values) add_column(value.name);
  }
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
  std::vector<Expr> roots =
      map_vector(table.constraints, [](const auto& own) { return own.second; });
  for (const auto& [name, value] : table.lets) roots.push_back(value);
  for (const LookupDraft& lookup : table.lookups) {
    roots.insert(roots.end(), lookup.values.begin(), lookup.values.end());
    roots.push_back(lookup.count);
  }
  for (const PlacedExpr& freedom : table.freedoms) roots.push_back(freedom.value);
  return roots;
}

// The elements of an array come one after another, and go in one list.
void append_let(Json& lets, const std::string& name, const std::string& text) {
  const std::string base = name.substr(0, name.find('['));
  if (name == base + "[0]") return append_member(lets, base, Json::array({text}));
  const auto latest = lets.empty() ? lets.end() : std::prev(lets.end());
  if (latest != lets.end() && latest->is_array() &&
      name == fmt::format("{}[{}]", latest.key(), latest->size())) {
    return latest->push_back(text);
  }
  append_member(lets, name, text);
}

Json lookup_json(const LookupDraft& lookup, const ExprWriter& writer) {
  Json json;
  if (!lookup.name.empty()) json["name"] = lookup.name;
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
  for (const auto& [name, value] : table.lets) append_let(json["let"], name, writer.text(value));
  for (const auto& [name, text] : writer.lets()) append_member(json["let"], name, text);
  const std::vector<Expr> formulas = map_vector(table.formulas, &PlacedExpr::value);
  const ExprWriter formula_writer(table.name, formulas, {});
  for (const auto& [place, value] : table.formulas) json[place] = formula_writer.text(value);
  for (const auto& [place, value] : table.freedoms) json[place] = writer.text(value);
  for (const auto& [name, value] : table.constraints) {
    const Json text = writer.text(value);
    json["constraints"].push_back(name.empty() ? text : Json{{"name", name}, {"zero", text}});
  }
  for (const LookupDraft& lookup : table.lookups) {
    json["lookups"].push_back(lookup_json(lookup, writer));
  }
  return json;
}

Json& fixed_group(Json& table, const std::string& file, const std::string& id) {
  Json& groups = table["fixed"];
  if (groups.is_object()) groups = Json::array({groups});  // A file may give one without a list.
  for (Json& group : groups) {
    if (group.value("file", "") == file && !group.contains("computed") &&
        group.value("id", "") == id)
      return group;
  }
  Json& group = groups.emplace_back();
  group["file"] = file;
  if (!id.empty()) group["id"] = id;
  return group;
}

}  // namespace

Expr TableDraft::declare(const std::string& own, Expr value) {
  if (!names.emplace(own, value).second) {
    fail_input("table {} already has the name {}", quote(name), quote(own));
  }
  return value;
}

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

void AirBuilder::set_secret(bool is_secret) const { state_of(*this).json["secret"] = is_secret; }

void AirBuilder::set_bus_number(const std::string& bus, uint32_t number) const {
  state_of(*this).json["buses"][bus] = number;
}

TableBuilder AirBuilder::add_table(const std::string& name, const TableOptions& options) const {
  Json json;
  json["name"] = name;
  if (options.rows) json["rows"] = *options.rows;
  if (options.max_rows) json["max_rows"] = *options.max_rows;
  if (options.optional) json["optional"] = true;
  if (options.run) json["run"] = *options.run;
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

Expr TableBuilder::column(const std::string& name) const {
  TableDraft& table = state_of(*this);
  Expr result = table.declare(name, ExprNode::cell(name, table.name));
  table.json["columns"].push_back(name);
  return result;
}

Expr TableBuilder::fixed_column(const std::string& name, const std::string& file,
                                const std::string& id) const {
  TableDraft& table = state_of(*this);
  Expr result = table.declare(name, ExprNode::cell(name, table.name));
  fixed_group(table.json, file, id)["columns"].push_back(name);
  return result;
}

Expr TableBuilder::public_value(const std::string& name) const {
  TableDraft& table = state_of(*this);
  Expr result = table.declare(name, ExprNode::atom(name, table.name));
  table.json["public"].push_back(name);
  return result;
}

Expr TableBuilder::let(const std::string& name, const Expr& value) const {
  TableDraft& table = state_of(*this);
  Expr result = table.declare(name, ExprNode::cell(name, table.name));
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
  const auto known = map_vector(table.names, [](const auto& entry) { return entry.first; });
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

TableBuilder TableBuilder::named(const std::string& name) const {
  TableBuilder titled = *this;
  titled.name_ = name;
  return titled;
}

void TableBuilder::assert_zero(const Expr& value) const {
  state_of(*this).constraints.emplace_back(name_, conditioned(value));
}

void TableBuilder::send(const std::string& bus, std::vector<Expr> values, const Expr& count,
                        uint32_t weight) const {
  state_of(*this).lookups.push_back(
      {bus, std::move(values), conditioned(count), weight, batch_, name_});
}

void TableBuilder::receive(const std::string& bus, std::vector<Expr> values,
                           const Expr& count) const {
  send(bus, std::move(values), -count, 0);
}

void TableBuilder::offer(const std::string& bus, std::vector<Expr> values) const {
  TableDraft& table = state_of(*this);
  if (condition_ || table.names.contains("auto")) {
    fail_input("`offer` takes neither a condition nor a table with the name 'auto'");
  }
  send(bus, std::move(values), ExprNode::atom("auto"), 0);
}

Expr TableBuilder::conditioned(const Expr& value) const {
  if (!condition_) return value;
  return ExprNode::of(value)->symbol == "1" ? *condition_ : *condition_ * value;
}

}  // namespace gyre
