#include "gyre/circle/graph_rules.hpp"

#include <algorithm>

#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/math/circle.hpp"

namespace gyre::circle {
namespace {

using Op = GraphNode::Op;

bool has_valid_operands(const ExpressionGraph& graph, uint32_t id) {
  const GraphNode& node = graph.nodes[id];
  const uint32_t first = node.operands[0];
  if (node.op == Op::kConstant) return first < M31::kModulus;
  if (node.op == Op::kParameter) return first < graph.n_parameters;
  if (node.op == Op::kCell) {
    return first < graph.masks.size() && node.operands[1] < graph.masks[first].size();
  }
  return node.op <= Op::kJoin &&
         std::ranges::all_of(operands_of(node), [id](uint32_t operand) { return operand < id; });
}

void require_valid_graph(const ExpressionGraph& graph) {
  std::vector<bool> is_extension(graph.nodes.size());
  for (uint32_t id = 0; id < graph.nodes.size(); ++id) {
    if (!has_valid_operands(graph, id)) fail_input("node {} has a wrong operation or operand", id);
    const GraphNode& node = graph.nodes[id];
    const bool takes_extension =
        std::ranges::any_of(operands_of(node), [&](uint32_t k) -> bool { return is_extension[k]; });
    if (node.op == Op::kJoin && takes_extension) fail_input("node {} joins values of QM31", id);
    is_extension[id] = takes_extension || node.op == Op::kJoin;
  }
  const auto require_node = [&](uint32_t id) {
    if (id >= graph.nodes.size()) fail_input("it has no node {}", id);
  };
  std::ranges::for_each(graph.constraints, require_node);
  for (const auto [numerator, denominator] : graph.batches) {
    require_node(numerator);
    require_node(denominator);
  }
}

void require_valid_component(const GraphComponent& component) {
  const ExpressionGraph& graph = component.graph;
  if (component.log_rows == 0 || component.log_rows >= kMaxLogDomainSize) {
    fail_input("it has 2^{} rows, and the range is 2 to 2^{}", component.log_rows,
               kMaxLogDomainSize - 1);
  }
  if (component.columns.size() != graph.masks.size() ||
      component.parameters.size() != graph.n_parameters) {
    fail_input("it has {} columns and {} parameters, but its graph takes {} and {}",
               component.columns.size(), component.parameters.size(), graph.masks.size(),
               graph.n_parameters);
  }
  if (std::ranges::any_of(component.parameters, [](M31 x) { return x.value >= M31::kModulus; })) {
    fail_input("a parameter is not below the modulus");
  }
  require_valid_graph(graph);
}

}  // namespace

std::span<const uint32_t> operands_of(const GraphNode& node) {
  if (node.op < Op::kAdd) return {};
  return std::span(node.operands).first(node.op == Op::kJoin ? 4 : 2);
}

std::string describe_component(std::span<const GraphComponent> components, size_t index) {
  return fmt::format("component {} ({})", index, printable(components[index].name));
}

void require_well_formed(std::span<const GraphComponent> components) {
  for (size_t i = 0; i < components.size(); ++i) {
    blaming(describe_component(components, i), [&] { require_valid_component(components[i]); });
  }
}

std::vector<bool> nodes_under(const ExpressionGraph& graph, std::span<const uint32_t> roots) {
  std::vector<bool> is_under(graph.nodes.size());
  for (const uint32_t root : roots) is_under[root] = true;
  for (size_t id = graph.nodes.size(); id-- > 0;) {
    if (!is_under[id]) continue;
    for (const uint32_t operand : operands_of(graph.nodes[id])) is_under[operand] = true;
  }
  return is_under;
}

std::vector<uint32_t> degrees_of(const ExpressionGraph& graph) {
  std::vector<uint32_t> degrees;
  degrees.reserve(graph.nodes.size());
  for (const GraphNode& node : graph.nodes) {
    uint32_t degree = node.op == Op::kCell ? 1 : 0;
    for (const uint32_t k : operands_of(node)) {
      degree = node.op == Op::kMultiply ? degree + degrees[k] : std::max(degree, degrees[k]);
    }
    degrees.push_back(std::min(degree, 1U << 30));
  }
  return degrees;
}

std::vector<QM31> evaluate(const ExpressionGraph& graph, std::span<const M31> parameters,
                           const CellValues& cell) {
  std::vector<QM31> values;
  values.reserve(graph.nodes.size());
  const auto value_of = [&](const GraphNode& node) {
    const auto [a, b, c, d] = node.operands;
    switch (node.op) {
      case Op::kConstant: return to_qm31(M31{a});
      case Op::kParameter: return to_qm31(parameters[a]);
      case Op::kCell: return cell(a, b);
      case Op::kAdd: return values[a] + values[b];
      case Op::kSubtract: return values[a] - values[b];
      case Op::kMultiply: return values[a] * values[b];
      case Op::kJoin: break;
    }
    return join_coordinates(values[a], values[b], values[c], values[d]);
  };
  for (const GraphNode& node : graph.nodes) values.push_back(value_of(node));
  return values;
}

}  // namespace gyre::circle
