#pragma once

// What an expression graph means, and what makes one well-formed.

#include <functional>
#include <span>

#include "gyre/circle/expression_graph.hpp"
#include "gyre/math/qm31.hpp"

namespace gyre::circle {

// The nodes that it is computed from.
std::span<const uint32_t> operands_of(const GraphNode& node);

// Its name for messages, such as "component 2 (Fibonacci)".
std::string describe_component(std::span<const GraphComponent> components, size_t index);

// Throws kInvalidInput. The functions below take only graphs that would pass.
void require_well_formed(std::span<const GraphComponent> components);

// For each node, whether one of the roots depends on it.
std::vector<bool> nodes_under(const ExpressionGraph& graph, std::span<const uint32_t> roots);

// Each node's degree as it is written, or 2^30 if it is higher.
std::vector<uint32_t> degrees_of(const ExpressionGraph& graph);

// Takes the index of a mask and a position in it.
using CellValues = std::function<QM31(uint32_t mask, uint32_t position)>;

// Every node's value, on a row or at a point outside the domain.
std::vector<QM31> evaluate(const ExpressionGraph& graph, std::span<const M31> parameters,
                           const CellValues& cell);

// At a point outside the domain the coordinates themselves are in QM31.
inline QM31 join_coordinates(const QM31& a, const QM31& b, const QM31& c, const QM31& d) {
  return a + b * qm31_basis(1) + c * qm31_basis(2) + d * qm31_basis(3);
}

}  // namespace gyre::circle
