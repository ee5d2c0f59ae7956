#pragma once

// An expression joins its table in two steps, because a let may use lets that are written after it:
// all are parsed, and then appended in the order of their dependencies.

#include <cstddef>
#include <string>
#include <vector>

#include "gyre/air/definition.hpp"
#include "gyre/air/parse/scope.hpp"
#include "gyre/air/parse/value.hpp"

namespace gyre::air {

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

}  // namespace gyre::air
