#pragma once

// Questions about a table's expressions: which nodes are used, and what degree one has.

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "gyre/air/definition.hpp"
#include "gyre/math/field.hpp"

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

// Calls `visit(id)` for the root and each node under it that is not done yet: operands first, from
// the left. The path is a list, since a long sum is deeper than the stack.
template <class IsDone, class Visit>
void visit_operands_first(const std::vector<Node>& nodes, NodeId root, IsDone is_done,
                          Visit visit) {
  for (std::vector path{root}; !path.empty();) {
    const Node& node = nodes[path.back()];
    if (has_operand(node.op) && !is_done(node.left)) {
      path.push_back(node.left);
    } else if (is_binary(node.op) && !is_done(node.right)) {
      path.push_back(node.right);
    } else {
      visit(path.back());
      path.pop_back();
    }
  }
}

// The value of a node that has operands, from theirs.
constexpr uint32_t apply(const Node& node, uint64_t left, uint64_t right, uint64_t modulus) {
  switch (node.op) {
    case Op::kAdd: return static_cast<uint32_t>((left + right) % modulus);
    case Op::kSub: return static_cast<uint32_t>((modulus + left - right) % modulus);
    case Op::kMul: return static_cast<uint32_t>(left * right % modulus);
    case Op::kNeg: return static_cast<uint32_t>((modulus - left) % modulus);
    case Op::kPow: return static_cast<uint32_t>(power_modulo(left, node.value, modulus));
    default: return static_cast<uint32_t>(left);
  }
}

// From those of its operands, which are among `nodes`.
uint32_t degree_of(const Node& node, const std::vector<Node>& nodes);

// Calls `visit(expression)` for each constraint, and then for each lookup's values and count.
template <class SomeTable, class Visit>
void for_each_root(SomeTable& table, Visit visit) {
  for (auto& constraint : table.constraints) visit(constraint);
  for (auto& lookup : table.lookups) {
    for (auto& value : lookup.values) visit(value);
    visit(lookup.count);
  }
}

// For each node, whether a constraint or a lookup mentions it, directly or through lets.
inline std::vector<bool> used_nodes(const Table& table) {
  std::vector<bool> is_used(table.nodes.size());
  for_each_root(table, [&](const Expression& expression) { is_used[expression.root] = true; });
  return with_operands(table, std::move(is_used));
}

}  // namespace gyre::air
