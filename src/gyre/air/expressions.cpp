#include "gyre/air/expressions.hpp"

namespace gyre::air {
namespace {

// Degrees and exponents are below 2^32, so the result cannot overflow.
uint64_t exact_degree(const Node& node, const std::vector<Node>& nodes) {
  switch (node.op) {
    case Op::kInteger:
    case Op::kPublic: return 0;
    case Op::kLet:
    case Op::kNeg: return nodes[node.left].degree;
    case Op::kAdd:
    case Op::kSub: return std::max(nodes[node.left].degree, nodes[node.right].degree);
    case Op::kMul: return uint64_t{nodes[node.left].degree} + nodes[node.right].degree;
    case Op::kPow: return nodes[node.left].degree * node.value;
    default: return 1;
  }
}

}  // namespace

uint32_t degree_of(const Node& node, const std::vector<Node>& nodes) {
  return static_cast<uint32_t>(std::min<uint64_t>(exact_degree(node, nodes), UINT32_MAX));
}

}  // namespace gyre::air
