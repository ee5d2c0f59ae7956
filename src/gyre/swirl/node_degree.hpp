#pragma once

#include <algorithm>

#include "gyre/swirl/key.hpp"

namespace gyre::swirl {

// A node's degree in the trace's cells, given a function for those of its operands.
template <class OfOperand>
uint32_t node_degree(const Node& node, OfOperand of_operand) {
  switch (node.kind) {
    case Node::Kind::kPublic:
    case Node::Kind::kConstant: return 0;
    case Node::Kind::kAdd:
    case Node::Kind::kSub: return std::max(of_operand(node.left), of_operand(node.right));
    case Node::Kind::kNeg: return of_operand(node.left);
    case Node::Kind::kMul: return of_operand(node.left) + of_operand(node.right);
    default: return 1;
  }
}

}  // namespace gyre::swirl
