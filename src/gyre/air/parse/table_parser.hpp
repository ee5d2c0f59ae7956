#pragma once

// Reading one table of an AIR file: its names, its expressions, and then the table as a whole.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "gyre/air/definition.hpp"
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

// An expression joins its table in two steps, because a let may use lets that are written after it:
// all are parsed, and then appended in the order of their dependencies.

struct ParsedExpression {
  std::string text;
  uint32_t line = 0;
  // In postfix order. Operands are indices into this list; degrees and lets' roots are unset.
  std::vector<Node> nodes;
};

// The table has `n_other_nodes` already, which count towards its limit on nodes.
ParsedExpression parse_expression(const Value& value, const Scope& scope, size_t n_other_nodes);

// The lets that the expression uses must have been appended.
Expression append_expression(ParsedExpression parsed, Table& table);

// Parses and appends.
Expression read_expression(const Value& value, const Scope& scope, Table& table);

// An AIR while it is read, with indices by name into the lists that its tables share.
struct Draft {
  using Index = std::unordered_map<std::string, uint32_t>;

  Definition air;
  Index tables;
  Index publics;
  Index buses;
  Index fixed_groups;  // By id.
};

// Adds the table, and the public values, buses and fixed groups that it is the first to use.
void read_table(const Value& object, Draft& draft);

// Adds a table's lookups, and to the draft the buses that they are the first to use.
void read_lookups(std::span<const Value> objects, const Scope& scope, Table& table, Draft& draft);

// Call it once all tables are read. A bus gets the number that the file's `buses` object gives it,
// or else the lowest free one.
void number_buses(const std::optional<Value>& given, Draft& draft);

}  // namespace gyre::air
