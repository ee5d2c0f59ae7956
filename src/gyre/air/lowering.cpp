#include "gyre/air/lowering.hpp"

#include <bit>
#include <tuple>

#include "gyre/air/expressions.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"

namespace gyre::air {
namespace {

class Lowering {
 public:
  Lowering(Table& table, Degrees limits)
      : table_(table),
        limits_(limits),
        written_(std::exchange(table.nodes, {})),
        lowered_(written_.size(), kUnvisited) {}

  void run() {
    const auto replace = [&](Expression& expression, uint32_t limit) {
      NodeId root = lower(expression.root);
      if (degree(root) > limit) root = column_for(root);
      expression = {.begin = root, .root = root, .line = expression.line};
    };
    for (Expression& constraint : table_.constraints) replace(constraint, limits_.constraint);
    for (Lookup& lookup : table_.lookups) {
      for (Expression& value : lookup.values) replace(value, limits_.value);
      replace(lookup.count, limits_.constraint);
    }
    for (const NodeId part : table_.intermediates) {
      const NodeId root = intern({.op = Op::kSub, .left = columns_.at(part), .right = part});
      table_.constraints.push_back({.begin = root, .root = root});
    }
    table_.n_filled += table_.intermediates.size();
    table_.lets.clear();
    table_.freedoms.clear();
  }

 private:
  static constexpr NodeId kUnvisited = UINT32_MAX;

  uint32_t degree(NodeId id) const { return table_.nodes[id].degree; }

  // Equal expressions are one node, so that they share a column.
  NodeId intern(Node node) {
    const auto [entry, is_new] = known_.emplace(
        std::tie(node.op, node.left, node.right, node.index, node.offset, node.value),
        static_cast<NodeId>(table_.nodes.size()));
    if (!is_new) return entry->second;
    if (table_.nodes.size() == kMaxNodes) {
      fail_input("it passes the limit of {} expression nodes", kMaxNodes);
    }
    node.degree = degree_of(node, table_.nodes);
    table_.nodes.push_back(node);
    return entry->second;
  }

  NodeId column_for(NodeId part) {
    if (const auto known = columns_.find(part); known != columns_.end()) return known->second;
    const auto index = static_cast<uint32_t>(table_.columns.size());
    if (index == kMaxColumns) fail_input("it passes the limit of {} columns", kMaxColumns);
    table_.intermediates.push_back(part);
    table_.columns.push_back(fmt::format("#{}", table_.intermediates.size()));
    return columns_[part] = intern({.op = Op::kColumn, .index = index});
  }

  NodeId product(NodeId left, NodeId right) {
    while (degree(left) + degree(right) > limits_.constraint) {
      const NodeId higher = degree(right) > degree(left) ? right : left;
      const NodeId column = column_for(higher);
      if (left == higher) left = column;
      if (right == higher) right = column;
    }
    return intern({.op = Op::kMul, .left = left, .right = right});
  }

  NodeId power(NodeId base, uint64_t exponent) {
    if (degree(base) * exponent <= limits_.constraint) {
      return intern({.op = Op::kPow, .left = base, .value = exponent});
    }
    NodeId result = base;
    for (int bit = static_cast<int>(std::bit_width(exponent)) - 2; bit >= 0; --bit) {
      result = product(result, result);
      if ((exponent >> bit & 1) != 0) result = product(result, base);
    }
    return result;
  }

  // Its operands have been lowered.
  NodeId rewrite(const Node& node) {
    const NodeId left = has_operand(node.op) ? lowered_[node.left] : 0;
    const NodeId right = is_binary(node.op) ? lowered_[node.right] : 0;
    switch (node.op) {
      case Op::kLet: return left;
      case Op::kMul: return product(left, right);
      case Op::kPow: return power(left, node.value);
      default: return intern({node.op, left, right, node.index, node.offset, node.value});
    }
  }

  NodeId lower(NodeId root) {
    visit_operands_first(
        written_, root, [&](NodeId id) { return lowered_[id] != kUnvisited; },
        [&](NodeId id) { lowered_[id] = rewrite(written_[id]); });
    return lowered_[root];
  }

  Table& table_;
  Degrees limits_;
  std::vector<Node> written_;
  std::vector<NodeId> lowered_;  // For each written node.
  std::map<std::tuple<Op, NodeId, NodeId, uint32_t, int32_t, uint64_t>, NodeId> known_;
  std::map<NodeId, NodeId> columns_;  // By the part that each stands for.
};

void raise(uint32_t& highest, uint32_t degree) { highest = std::max(highest, degree); }

}  // namespace

Degrees highest_degrees(const Table& table) {
  Degrees highest;
  const auto degree = [&](const Expression& own) { return table.nodes[own.root].degree; };
  for (const Expression& own : table.constraints) raise(highest.constraint, degree(own));
  for (const Lookup& lookup : table.lookups) {
    raise(highest.constraint, degree(lookup.count));
    for (const Expression& value : lookup.values) raise(highest.value, degree(value));
  }
  return highest;
}

Degrees highest_degrees(const Definition& air) {
  Degrees highest;
  for (const Table& table : air.tables) {
    const Degrees own = highest_degrees(table);
    raise(highest.constraint, own.constraint);
    raise(highest.value, own.value);
  }
  return highest;
}

Definition lowered(Definition air, Degrees limits) {
  for (Table& table : air.tables) {
    if (highest_degrees(table).is_within(limits)) continue;
    blaming(fmt::format("{}: table {} cannot be lowered to degree {}", air.origin,
                        quote(table.name), limits.constraint),
            [&] {
              if (limits.constraint < 2) fail_input("a product needs degree 2");
              Lowering(table, limits).run();
            });
  }
  return air;
}

}  // namespace gyre::air
