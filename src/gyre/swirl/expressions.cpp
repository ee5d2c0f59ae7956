#include "gyre/swirl/expressions.hpp"

namespace gyre::swirl {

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

  std::vector<Quartic> values;
  values.reserve(trace.key->nodes.size());
  const auto value_of = [&](const Node& node) {
    const auto [part, column, is_next] = node.cell;
    switch (node.kind) {
      case Node::Kind::kCell:
        return openings[part][trace.key->reads_next ? 2 * column + (is_next ? 1 : 0) : column];
      case Node::Kind::kPublic: return Quartic::from(public_values[node.left]);
      case Node::Kind::kFirst: return first;
      case Node::Kind::kLast: return last;
      case Node::Kind::kTransition: return kOne - last;
      case Node::Kind::kAdd: return values[node.left] + values[node.right];
      case Node::Kind::kSub: return values[node.left] - values[node.right];
      case Node::Kind::kNeg: return -values[node.left];
      case Node::Kind::kMul: return values[node.left] * values[node.right];
      case Node::Kind::kConstant: break;
    }
    return Quartic::from(node.constant);
  };
  for (const Node& node : trace.key->nodes) values.push_back(value_of(node));
  return values;
}

}  // namespace gyre::swirl
