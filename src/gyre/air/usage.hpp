#pragma once

#include <algorithm>
#include <vector>

#include "gyre/air/definition.hpp"

namespace gyre::air {

// For each node, whether a constraint or a lookup mentions it, directly or through lets.
inline std::vector<bool> used_nodes(const Table& table) {
  std::vector<bool> is_used(table.nodes.size());
  const auto use = [&](const Expression& expression) {
    std::fill(is_used.begin() + expression.begin, is_used.begin() + expression.root + 1, true);
  };
  std::ranges::for_each(table.constraints, use);
  for (const Lookup& lookup : table.lookups) {
    std::ranges::for_each(lookup.values, use);
    use(lookup.count);
  }
  for (size_t id = table.nodes.size(); id-- > 0;) {
    const Node& node = table.nodes[id];
    if (is_used[id] && node.op == Op::kLet && !is_used[node.left]) {
      use(table.lets[node.index].expression);
    }
  }
  return is_used;
}

}  // namespace gyre::air
