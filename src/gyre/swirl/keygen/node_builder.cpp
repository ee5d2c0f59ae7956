#include "gyre/swirl/keygen/node_builder.hpp"

namespace gyre::swirl {
namespace {

constexpr BabyBear kZero{0};

}  // namespace

uint32_t NodeBuilder::intern(const Node& node) {
  const auto [entry, is_new] = ids_.try_emplace(
      {node.left, node.right, node.kind, node.cell, node.constant.value, node.degree},
      static_cast<uint32_t>(nodes_.size()));
  if (is_new) nodes_.push_back(node);
  return entry->second;
}

uint32_t NodeBuilder::add_or_subtract(bool adds, uint32_t left, uint32_t right, uint32_t degree) {
  if (is_constant(left) && is_constant(right)) {
    const BabyBear term = nodes_[right].constant;
    return constant(nodes_[left].constant + (adds ? term : -term));
  }
  if (equals(right, kZero)) return left;
  // One sign is absorbed, and no more.
  const bool flips = nodes_[right].kind == Node::Kind::kNeg;
  return intern({.kind = adds != flips ? Node::Kind::kAdd : Node::Kind::kSub,
                 .left = left,
                 .right = flips ? nodes_[right].left : right,
                 .degree = degree});
}

uint32_t NodeBuilder::add(uint32_t left, uint32_t right, uint32_t degree) {
  return equals(left, kZero) ? right : add_or_subtract(true, left, right, degree);
}

uint32_t NodeBuilder::subtract(uint32_t left, uint32_t right, uint32_t degree) {
  return add_or_subtract(false, left, right, degree);
}

uint32_t NodeBuilder::multiply(uint32_t left, uint32_t right, uint32_t degree) {
  if (is_constant(left) && is_constant(right)) {
    return constant(nodes_[left].constant * nodes_[right].constant);
  }
  if (equals(left, kZero) || equals(right, kZero)) return constant(kZero);
  if (equals(left, BabyBear::one())) return right;
  if (equals(right, BabyBear::one())) return left;
  return intern({.kind = Node::Kind::kMul, .left = left, .right = right, .degree = degree});
}

uint32_t NodeBuilder::negate(uint32_t operand, uint32_t degree) {
  if (is_constant(operand)) return constant(-nodes_[operand].constant);
  return intern({.kind = Node::Kind::kNeg, .left = operand, .degree = degree});
}

}  // namespace gyre::swirl
