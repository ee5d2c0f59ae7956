#pragma once

#include "gyre/air/definition.hpp"
#include "gyre/air/parse/scope.hpp"
#include "gyre/air/parse/value.hpp"

namespace gyre::air {

// Declares the lets of a table's `let` object and appends their nodes, each let's before those of
// its users. Refuses a cycle.
void read_lets(const Value& object, Scope& scope, Table& table);

}  // namespace gyre::air
