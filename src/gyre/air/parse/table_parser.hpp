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
#include "gyre/air/parse/expression_tokens.hpp"
#include "gyre/air/parse/value.hpp"
#include "gyre/air/recipe.hpp"

namespace gyre::air {

// A name that a file declares, which may be an array's element, with the JSON that declares it.
struct Declared {
  std::string base;
  std::optional<uint32_t> element;
  Value value;

  std::string name() const;
};

// Of a list of names, in which `w[3]` stands for w[0], w[1] and w[2].
std::vector<Declared> declared_in_list(std::span<const Value> items, std::string_view noun);
// Of an object's members, sorted by their keys. One that is a list is an array.
std::vector<Declared> declared_in_object(const std::optional<Value>& object);

// The names that one table's expressions may use.
class Scope {
 public:
  // The leaf that a name stands for.
  struct Symbol {
    Op op = Op::kColumn;
    uint32_t index = 0;
  };

  // Stands for a word, which is no leaf of any expression.
  static constexpr Op kWord = Op::kInteger;

  // Holds `first` and `last`.
  Scope();

  // Refuses a name that is malformed, reserved or taken.
  void declare(const Declared& declared, Symbol symbol);
  // Null for an unknown name.
  const Symbol* find(std::string_view name) const;
  // The message for one.
  std::string why_unknown(std::string_view name) const;

 private:
  std::unordered_map<std::string, Symbol> symbols_;
  std::vector<std::string> names_;
};

// What a name is, for messages: "a column", "a let".
std::string_view describe(const Scope::Symbol& symbol);

// Refuses a name that is the same on every row, or built in.
void require_shiftable(const TokenReader& tokens, const Token& function, const Token& name,
                       const Scope::Symbol& symbol);

// The index of a let's copy at this offset, which it appends on first use.
uint32_t shifted_let(Table& table, uint32_t let, int32_t offset, const Place& place);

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
  std::string_view origin;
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

  // A source may be of a later table, so each is found once all have been read.
  struct WantedSource {
    std::string owner;
    std::string column;  // Empty if only its number of rows is read.
    uint32_t line = 0;
  };
  Recipe recipe;
  std::vector<WantedSource> wanted_sources;
  Index sources;  // By their text.

  size_t n_spare_items = 0;
  // Refuses a small file that stands for a huge AIR.
  void spend(size_t n_items, const Value& cause);
};

// What a formula may read, besides integers.
enum class Reading : uint8_t {
  kRowAlone,    // `row` and `rows`.
  kSizesAlone,  // `rows(name)`.
  kEverything,  // Those, the table's names, and sources.
};

struct FormulaScope {
  Reading reading = Reading::kRowAlone;
  const Scope* names = nullptr;  // These three are for kEverything.
  uint32_t n_supplied = 0;
  uint32_t first_let = 0;  // Among the table's values.
};

Formula read_formula(const Value& value, const FormulaScope& scope, Draft& draft);

// What reads a name, `offset` rows on.
Instruction instruction_for(Scope::Symbol symbol, int32_t offset, const FormulaScope& scope);

// Call it once the table's names are declared and its expressions are read.
TableRecipe read_table_recipe(const Value& object, const Scope& scope, const Table& table,
                              Draft& draft);

// The formulas of a fixed group, or with `is_periodic` of a table's `periodic`. It spells them
// out in the group's id.
std::vector<FixedFormulas> read_fixed_formulas(std::span<const Declared> columns, bool is_periodic,
                                               FixedGroup& group, Draft& draft);

// Call it once all tables are read. Gives the AIR its recipe, if it needs one.
void finish_recipe(const std::optional<Value>& inputs, std::string_view file, Draft& draft);

// Adds the table, and the public values, buses and fixed groups that it is the first to use.
void read_table(const Value& object, Draft& draft);

// Adds a table's lookups, and to the draft the buses that they are the first to use.
void read_lookups(std::span<const Value> objects, const Scope& scope, Table& table, Draft& draft);

// Call it once all tables are read. A bus gets the number that the file's `buses` object gives it,
// or else the lowest free one.
void number_buses(const std::optional<Value>& given, Draft& draft);

}  // namespace gyre::air
