#include "gyre/air/builder/air_draft.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "gyre/air/builder/expr_writer.hpp"

namespace gyre::detail {
namespace {

using io::Json;
using Kind = io::Json::Kind;

// NOLINTNEXTLINE(misc-no-recursion): an AIR file nests six deep.
Json copy_of(const Json& json) {
  Json copy{.kind = json.kind, .key = json.key, .text = json.text};
  for (const Json& item : json.items) copy.items.push_back(copy_of(item));
  return copy;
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
  Json json{.kind = Kind::kObject};
  json.items.push_back(json_string(lookup.bus, "bus"));
  Json& values = member(json, "values");
  for (const Expr& value : lookup.values) values.items.push_back(json_string(writer.text(value)));
  json.items.push_back(json_string(writer.text(lookup.count), "count"));
  if (lookup.weight != 1) json.items.push_back(json_number(lookup.weight, "weight"));
  if (lookup.batch) json.items.push_back(json_number(*lookup.batch, "batch"));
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
  Json json = copy_of(table.json);
  const auto add_let = [&](const std::string& name, const std::string& text) {
    member(json, "let", Kind::kObject).items.push_back(json_string(text, name));
  };
  for (const auto& [name, value] : table.lets) add_let(name, writer.text(value));
  for (const auto& [name, text] : writer.lets()) add_let(name, text);
  for (const Expr& constraint : table.constraints) {
    member(json, "constraints").items.push_back(json_string(writer.text(constraint)));
  }
  for (const LookupDraft& lookup : table.lookups) {
    member(json, "lookups").items.push_back(lookup_json(lookup, writer));
  }
  return json;
}

std::string json_literal(std::string_view text) {
  std::string literal = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') literal += '\\';
    const auto code = static_cast<uint8_t>(c);
    literal += code < 0x20 ? fmt::format("\\u{:04x}", code) : std::string(1, c);
  }
  return literal + '"';
}

// Each let, constraint and lookup gets a line, so that messages and diffs single it out.
// NOLINTNEXTLINE(misc-no-recursion): an AIR file nests six deep.
void print(const Json& json, size_t depth, std::string& out) {
  const bool is_object = json.kind == Kind::kObject;
  if (!is_object && json.kind != Kind::kList) {
    out += json.kind == Kind::kString ? json_literal(json.text) : json.text;
    return;
  }
  constexpr size_t kTableDepth = 2;
  const bool is_tall = depth <= kTableDepth || json.key == "let" || json.key == "constraints" ||
                       json.key == "lookups";
  out += is_object ? '{' : '[';
  for (const Json& item : json.items) {
    if (&item != json.items.data()) out += is_tall ? "," : ", ";
    if (is_tall) out += '\n' + std::string(2 * depth + 2, ' ');
    if (is_object) out += json_literal(item.key) + ": ";
    print(item, depth + 1, out);
  }
  if (is_tall) out += '\n' + std::string(2 * depth, ' ');
  out += is_object ? '}' : ']';
}

}  // namespace

Json& member(Json& object, const std::string& key, Kind kind) {
  const auto found = std::ranges::find(object.items, key, &Json::key);
  if (found != object.items.end()) return *found;
  return object.items.emplace_back(Json{.kind = kind, .key = key});
}

std::string write_air(const AirDraft& air) {
  Json json = copy_of(air.json);
  Json& tables = member(json, "tables");
  for (const std::shared_ptr<TableDraft>& table : air.tables)
    tables.items.push_back(table_json(*table));
  std::string text;
  print(json, 0, text);
  return text + '\n';
}

}  // namespace gyre::detail
