#pragma once

// Questions about a table's expressions: which nodes are used, and whether a degree is allowed.

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "gyre/air/definition.hpp"

namespace gyre::air {

constexpr bool is_binary(Op op) { return op == Op::kAdd || op == Op::kSub || op == Op::kMul; }
constexpr bool has_operand(Op op) { return op == Op::kLet || op >= Op::kAdd; }

// For each node, whether it is one of the marked ones, or one of them needs its value.
inline std::vector<bool> with_operands(const Table& table, std::vector<bool> is_used) {
  for (size_t id = table.nodes.size(); id-- > 0;) {
    const Node& node = table.nodes[id];
    if (!is_used[id]) continue;
    if (has_operand(node.op)) is_used[node.left] = true;
    if (is_binary(node.op)) is_used[node.right] = true;
  }
  return is_used;
}

// For each node, whether a constraint or a lookup mentions it, directly or through lets.
inline std::vector<bool> used_nodes(const Table& table) {
  std::vector<bool> is_used(table.nodes.size());
  const auto use = [&](const Expression& expression) { is_used[expression.root] = true; };
  std::ranges::for_each(table.constraints, use);
  for (const Lookup& lookup : table.lookups) {
    std::ranges::for_each(lookup.values, use);
    use(lookup.count);
  }
  return with_operands(table, std::move(is_used));
}

// Refuses an expression of a degree above `limit`, pointing at the term that causes it. `role`
// says what the expression is, such as "constraint 3".
void require_degree(const Definition& air, const Table& table, const Expression& expression,
                    std::string_view role, uint32_t limit);

}  // namespace gyre::air
