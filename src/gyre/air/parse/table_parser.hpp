#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>

#include "gyre/air/definition.hpp"
#include "gyre/air/parse/scope.hpp"
#include "gyre/air/parse/value.hpp"

namespace gyre::air {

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
