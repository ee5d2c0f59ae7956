#include "gyre/air/parse/scope.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "gyre/air/definition.hpp"
#include "gyre/air/parse/expression_tokens.hpp"
#include "gyre/base/text.hpp"

namespace gyre::air {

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

}  // namespace gyre::air
