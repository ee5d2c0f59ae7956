#include "gyre/air/parse/table_parser.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <utility>

#include "gyre/air/parse/expression_tokens.hpp"
#include "gyre/base/text.hpp"

namespace gyre::air {
namespace {

// A let on the path of a depth-first search, and how far its nodes have been searched.
struct Visit {
  uint32_t let = 0;
  size_t n_searched = 0;
};

// "a -> b -> a", without the middle of a long one.
std::string spell_cycle(std::span<const Visit> cycle, const Table& table) {
  constexpr size_t kShownAtEachEnd = 8;
  std::string text;
  for (size_t i = 0; i < cycle.size(); ++i) {
    if (i < kShownAtEachEnd || i + kShownAtEachEnd >= cycle.size()) {
      text += table.lets[cycle[i].let].name + " -> ";
    } else if (i == kShownAtEachEnd) {
      text += fmt::format("({} more) -> ", cycle.size() - 2 * kShownAtEachEnd);
    }
  }
  return text + table.lets[cycle.front().let].name;
}

// `use` is the node, in the last let of `path`, that leads back into the path.
[[noreturn]] void fail_cycle(std::span<const Visit> path, const ParsedExpression& user,
                             const Node& use, const Table& table, Place place) {
  const std::string role = let_role(table.lets[path.back().let].name);
  place.role = role;
  place.line = user.line;
  const std::span cycle(std::ranges::find(path, use.index, &Visit::let), path.end());
  place.fail_in(user.text, use.text_begin, use.text_end,
                "the lets form a cycle: " + spell_cycle(cycle, table));
}

// The path is kept in a list, since a chain of lets may be deeper than the call stack.
void append_in_order(std::vector<ParsedExpression> parsed, Table& table, const Place& place) {
  enum class State : uint8_t { kUnseen, kOnPath, kAppended };
  std::vector<State> states(parsed.size(), State::kUnseen);
  std::vector<Visit> path;
  const auto enter = [&](uint32_t let) {
    if (states[let] != State::kUnseen) return;
    states[let] = State::kOnPath;
    path.push_back({let});
  };
  for (uint32_t start = 0; start < parsed.size(); ++start) {
    enter(start);
    while (!path.empty()) {
      const uint32_t let = path.back().let;
      if (path.back().n_searched == parsed[let].nodes.size()) {
        table.lets[let].expression = append_expression(std::move(parsed[let]), table);
        states[let] = State::kAppended;
        path.pop_back();
        continue;
      }
      const Node& node = parsed[let].nodes[path.back().n_searched++];
      if (node.op != Op::kLet) continue;
      if (states[node.index] == State::kOnPath) fail_cycle(path, parsed[let], node, table, place);
      enter(node.index);
    }
  }
}

}  // namespace

Scope::Scope()
    : symbols_{{"first", {Op::kFirst}}, {"last", {Op::kLast}}}, names_{"first", "last"} {}

void Scope::declare(const std::string& name, Symbol symbol, const Place& place) {
  if (name.empty() || is_digit(name.front()) || !std::ranges::all_of(name, is_name_character)) {
    place.fail(fmt::format(
        "{} cannot name {}: a name has letters, digits and '_', and does not start with a digit",
        quote(name), describe(symbol)));
  }
  if (name.size() > kMaxNameBytes) {
    place.fail(fmt::format("{} is longer than the limit of {} bytes", quote(name), kMaxNameBytes));
  }
  if (name == "first" || name == "last" || is_function_name(name)) {
    place.fail(fmt::format("{} is reserved, so it cannot name {}", quote(name), describe(symbol)));
  }
  const auto [entry, is_new] = symbols_.emplace(name, symbol);
  if (!is_new) place.fail(fmt::format("{} is already {}", quote(name), describe(entry->second)));
  names_.push_back(name);
}

const Scope::Symbol* Scope::find(std::string_view name) const {
  const auto entry = symbols_.find(std::string(name));
  return entry == symbols_.end() ? nullptr : &entry->second;
}

std::string_view describe(const Scope::Symbol& symbol) {
  switch (symbol.op) {
    case Op::kColumn: return "a column";
    case Op::kFixed: return "a fixed column";
    case Op::kPublic: return "a public value";
    case Op::kLet: return "a let";
    default: return "built in";
  }
}

void read_lets(const Value& object, Scope& scope, Table& table) {
  std::vector<Value> members = object.members();
  std::ranges::sort(members, {}, &Value::key);
  for (const Value& member : members) {
    const auto index = static_cast<uint32_t>(table.lets.size());
    scope.declare(member.key(), {Op::kLet, index}, member.place());
    table.lets.push_back({.name = member.key()});
  }

  std::vector<ParsedExpression> parsed;
  size_t n_nodes = table.nodes.size();
  for (const Value& member : members) {
    parsed.push_back(parse_expression(member.in_role(let_role(member.key())), scope, n_nodes));
    n_nodes += parsed.back().nodes.size();
  }
  append_in_order(std::move(parsed), table, object.place());
}

}  // namespace gyre::air
