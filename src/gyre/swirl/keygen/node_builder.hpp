#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "gyre/swirl/key.hpp"

namespace gyre::swirl {

// Numbers a table's nodes as OpenVM's keygen does, since the key's hash covers them. Equal nodes
// are one, constants are folded, and a few identities apply. A node that one of them makes useless
// stays in the list, and an operation keeps the degree that it has as written.
class NodeBuilder {
 public:
  uint32_t leaf(const Node& node) { return intern(node); }
  uint32_t constant(BabyBear value) { return intern({.constant = value}); }

  uint32_t add(uint32_t left, uint32_t right, uint32_t degree);
  uint32_t subtract(uint32_t left, uint32_t right, uint32_t degree);
  uint32_t multiply(uint32_t left, uint32_t right, uint32_t degree);
  uint32_t negate(uint32_t operand, uint32_t degree);

  std::vector<Node> take() { return std::move(nodes_); }

 private:
  uint32_t intern(const Node& node);
  uint32_t add_or_subtract(bool adds, uint32_t left, uint32_t right, uint32_t degree);
  bool is_constant(uint32_t id) const { return nodes_[id].kind == Node::Kind::kConstant; }
  bool equals(uint32_t id, BabyBear value) const {
    return is_constant(id) && nodes_[id].constant == value;
  }

  std::vector<Node> nodes_;
  std::map<std::tuple<uint32_t, uint32_t, Node::Kind, Cell, uint32_t, uint32_t>, uint32_t> ids_;
};

}  // namespace gyre::swirl
