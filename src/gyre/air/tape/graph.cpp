#include "gyre/air/tape/graph.hpp"

#include <algorithm>

namespace gyre::tape {

size_t Graph::NodeHash::operator()(const Node& node) const {
  uint64_t hash = 0;
  const auto mix = [&hash](uint32_t word) {
    hash = (hash ^ word) * 0x9e3779b97f4a7c15;
    hash ^= hash >> 32;
  };
  mix(static_cast<uint32_t>(node.kind) << 8 | static_cast<uint32_t>(node.opcode));
  mix(node.payload);
  mix(static_cast<uint32_t>(node.offset));
  std::ranges::for_each(node.operands, mix);
  return hash;
}

Graph::Graph(Field field) : field_(field) {
  constant(0);
  constant(1);
}

Value Graph::intern(Node node) {
  const auto [entry, is_new] =
      ids_.try_emplace(std::move(node), static_cast<uint32_t>(nodes_.size()));
  if (is_new) nodes_.push_back(&entry->first);
  return {this, entry->second};
}

Value Graph::operation(Opcode opcode, std::vector<uint32_t> operands) {
  return intern({.kind = Kind::kOperation, .opcode = opcode, .operands = std::move(operands)});
}

Value Graph::constant(uint32_t value) {
  return intern({.kind = Kind::kConstant, .payload = value});
}

Value Graph::parameter() { return intern({.kind = Kind::kParameter, .payload = n_parameters_++}); }

Value Graph::input(Input input) {
  return intern({.kind = Kind::kInput, .payload = input.column, .offset = input.offset});
}

Value Graph::add(Value a, Value b) {
  if (a.id > b.id) std::swap(a, b);
  return a.id == kZero ? b : operation(Opcode::kAdd, {a.id, b.id});
}

Value Graph::subtract(Value a, Value b) {
  return b.id == kZero ? a : operation(Opcode::kSub, {a.id, b.id});
}

Value Graph::multiply(Value a, Value b) {
  if (a.id > b.id) std::swap(a, b);
  if (a.id == kZero) return a;
  return a.id == kOne ? b : operation(Opcode::kMul, {a.id, b.id});
}

Value Graph::invert(Value a) { return operation(Opcode::kInverse, {a.id}); }

Value Graph::dot(Value start, std::span<const Product> products) {
  std::vector<uint32_t> operands{kZero};
  for (auto [a, b] : products) {
    if (a.id > b.id) std::swap(a, b);
    if (a.id == kOne) {
      start = add(start, b);
    } else if (a.id != kZero) {
      operands.insert(operands.end(), {a.id, b.id});
    }
  }
  if (operands.size() == 1) return start;
  if (operands.size() == 3) return add(start, multiply({this, operands[1]}, {this, operands[2]}));
  operands[0] = start.id;
  return operation(Opcode::kDot, std::move(operands));
}

void Graph::output(Value value) {
  intern({.kind = Kind::kOperation,
          .opcode = Opcode::kStore,
          .payload = n_outputs_++,
          .operands = {value.id}});
}

}  // namespace gyre::tape
