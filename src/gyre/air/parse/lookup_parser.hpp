#pragma once

#include <optional>
#include <span>

#include "gyre/air/definition.hpp"
#include "gyre/air/parse/scope.hpp"
#include "gyre/air/parse/table_parser.hpp"
#include "gyre/air/parse/value.hpp"

namespace gyre::air {

// Adds a table's lookups, and to the draft the buses that they are the first to use.
void read_lookups(std::span<const Value> objects, const Scope& scope, Table& table, Draft& draft);

// Once all tables are read: the numbers that the `buses` object gives, then the lowest free ones.
void number_buses(const std::optional<Value>& given, Draft& draft);

}  // namespace gyre::air
