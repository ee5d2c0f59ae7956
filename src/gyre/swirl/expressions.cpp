#include "gyre/swirl/expressions.hpp"

namespace gyre::swirl {

std::vector<Quartic> evaluate_nodes(const TableKey& table, const NodeInputs& inputs) {
  std::vector<Quartic> values;
  values.reserve(table.nodes.size());
  const auto value_of = [&](const Node& node) {
    switch (node.kind) {
      case Node::Kind::kCell: return inputs.cell(node.cell);
      case Node::Kind::kPublic: return inputs.public_value(node.left);
      case Node::Kind::kFirst: return inputs.first;
      case Node::Kind::kLast: return inputs.last;
      case Node::Kind::kTransition: return kOne - inputs.last;
      case Node::Kind::kAdd: return values[node.left] + values[node.right];
      case Node::Kind::kSub: return values[node.left] - values[node.right];
      case Node::Kind::kNeg: return -values[node.left];
      case Node::Kind::kMul: return values[node.left] * values[node.right];
      case Node::Kind::kConstant: break;
    }
    return Quartic::from(node.constant);
  };
  for (const Node& node : table.nodes) values.push_back(value_of(node));
  return values;
}

Quartic own_coordinate(const TraceLayout& trace, const Quartic& lifted) {
  return power(lifted, uint64_t{1} << (trace.log_lifted_rows - trace.log_rows));
}

std::vector<Quartic> evaluate_nodes(const Layout& layout, const TraceLayout& trace,
                                    std::span<const BabyBear> public_values,
                                    const TableOpenings& openings, Point point) {
  const Point high = point.subspan(1, layout.n_rounds(trace));
  const uint32_t log_low = trace.log_rows - layout.n_rounds(trace);
  const Quartic low = own_coordinate(trace, point[0]);
  const Quartic first = subgroup_eq(log_low, low, kOne) * eq(high, uint64_t{0});
  const Quartic last =
      subgroup_eq(log_low, low * root_of_unity(log_low), kOne) * eq(high, ~uint64_t{0});
  const auto cell = [&](const Cell& at) {
    const uint32_t index = trace.key->reads_next ? 2 * at.column + (at.is_next ? 1 : 0) : at.column;
    return openings[at.part][index];
  };
  const auto public_value = [&](uint32_t index) { return Quartic::from(public_values[index]); };
  return evaluate_nodes(*trace.key, {cell, public_value, first, last});
}

}  // namespace gyre::swirl
