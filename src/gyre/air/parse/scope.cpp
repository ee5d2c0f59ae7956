#include "gyre/air/parse/table_parser.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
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

std::string Declared::name() const {
  return element ? fmt::format("{}[{}]", base, *element) : base;
}

std::vector<Declared> declared_in_list(std::span<const Value> items, std::string_view noun) {
  std::vector<Declared> declared;
  for (const Value& item : items) {
    const std::string& text = item.string();
    const size_t open = text.find('[');
    uint64_t size = 1;
    const bool is_array = open != std::string::npos && text.ends_with(']');
    if (is_array) {
      const auto [stop, error] = std::from_chars(&text[open + 1], &text.back(), size);
      if (stop != &text.back() || error != std::errc{} || size == 0) {
        item.fail(quote(text) + " is no array; w[3] stands for w[0], w[1] and w[2]");
      }
    }
    if (size > kMaxColumns - declared.size()) {
      item.fail(fmt::format("more {} than the limit of {}", noun, kMaxColumns));
    }
    if (!is_array) declared.push_back({text, std::nullopt, item});
    const std::string base = text.substr(0, std::min(open, kMaxNameBytes + 1));
    for (uint32_t i = 0; is_array && i < size; ++i) declared.push_back({base, i, item});
  }
  return declared;
}

std::vector<Declared> declared_in_object(const std::optional<Value>& object) {
  std::vector<Value> members = object ? object->members() : std::vector<Value>{};
  std::ranges::sort(members, {}, &Value::key);
  std::vector<Declared> declared;
  for (const Value& member : members) {
    if (!member.is_list()) {
      declared.push_back({member.key(), std::nullopt, member});
      continue;
    }
    const std::vector<Value> items = member.items();
    if (items.empty()) member.fail(fmt::format("the array {} is empty", quote(member.key())));
    const std::string base = member.key().substr(0, kMaxNameBytes + 1);
    for (uint32_t i = 0; i < items.size(); ++i) declared.push_back({base, i, items[i]});
  }
  return declared;
}

Scope::Scope()
    : symbols_{{"first", {Op::kFirst}}, {"last", {Op::kLast}}}, names_{"first", "last"} {}

void Scope::declare(const Declared& declared, Symbol symbol) {
  const std::string& name = declared.base;
  const Place& place = declared.value.place();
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
  const auto [entry, is_new] = symbols_.emplace(declared.name(), symbol);
  if (!is_new) {
    place.fail(fmt::format("{} is already {}", quote(entry->first), describe(entry->second)));
  }
  names_.push_back(entry->first);
}

std::string Scope::why_unknown(std::string_view name) const {
  const std::string base(name.substr(0, name.find('[')));
  size_t size = 0;
  while (find(fmt::format("{}[{}]", base, size)) != nullptr) ++size;
  if (size > 0) {
    return fmt::format("unknown name {}; the array has {}[0] to {}[{}]", quote(name), base, base,
                       size - 1);
  }
  if (find(base) != nullptr) {
    return quote(base) + " is no array; read another row with next(c), prev(c) or shift(c, k)";
  }
  return fmt::format("unknown name {}{}", quote(name), suggest(name, names_));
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
    case Scope::kWord: return "a word";
    default: return "built in";
  }
}

void read_lets(const Value& object, Scope& scope, Table& table) {
  std::vector<Declared> members = declared_in_object(object);
  std::ranges::sort(members, {}, &Declared::name);
  for (const Declared& member : members) {
    scope.declare(member, {Op::kLet, static_cast<uint32_t>(table.lets.size())});
    table.lets.push_back({.name = member.name()});
  }

  std::vector<ParsedExpression> parsed;
  size_t n_nodes = table.nodes.size();
  for (const Declared& member : members) {
    parsed.push_back(
        parse_expression(member.value.in_role(let_role(member.name())), scope, n_nodes));
    n_nodes += parsed.back().nodes.size();
  }
  append_in_order(std::move(parsed), table, object.place());
}

}  // namespace gyre::air
