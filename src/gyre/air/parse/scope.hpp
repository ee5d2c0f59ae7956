#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "gyre/air/definition.hpp"
#include "gyre/air/parse/place.hpp"
#include "gyre/air/parse/value.hpp"

namespace gyre::air {

// The names that one table's expressions may use.
class Scope {
 public:
  // The leaf that a name stands for.
  struct Symbol {
    Op op = Op::kColumn;
    uint32_t index = 0;
  };

  // Holds `first` and `last`.
  Scope();

  // Refuses a name that is malformed, reserved or taken.
  void declare(const std::string& name, Symbol symbol, const Place& place);
  // Null for an unknown name.
  const Symbol* find(std::string_view name) const;
  const std::vector<std::string>& names() const { return names_; }

 private:
  std::unordered_map<std::string, Symbol> symbols_;
  std::vector<std::string> names_;
};

// What a name is, for messages: "a column", "a let".
std::string_view describe(const Scope::Symbol& symbol);

// Declares the lets of a table's `let` object and appends their nodes, each let's before those of
// its users. Refuses a cycle.
void read_lets(const Value& object, Scope& scope, Table& table);

}  // namespace gyre::air
