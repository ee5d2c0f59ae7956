// `next` of a let is the let with each of its columns a row further on.

#include <fmt/core.h>

#include <cstdlib>
#include <utility>

#include "gyre/air/expressions.hpp"
#include "gyre/air/parse/table_parser.hpp"
#include "gyre/base/text.hpp"

namespace gyre::air {
namespace {

struct Shifted {
  uint32_t let = 0;  // An original.
  int32_t offset = 0;
};

class Shifter {
 public:
  Shifter(Table& table, const Place& place) : table_(table), place_(place) {}

  // The lets that it reads are copied first. A chain of them may be deeper than the call stack.
  uint32_t copy_with_operands(Shifted wanted) {
    for (std::vector pending{wanted}; !pending.empty();) {
      const Shifted own = pending.back();
      const size_t n_pending = pending.size();
      const Expression& expression = table_.lets[own.let].expression;
      for (NodeId id = expression.begin; !exists(own) && id <= expression.root; ++id) {
        const Node& node = table_.nodes[id];
        if (node.op == Op::kLet && !exists(read_by(node, own))) {
          pending.push_back(read_by(node, own));
        }
      }
      if (pending.size() > n_pending) continue;
      if (!exists(own)) copy(own);
      pending.pop_back();
    }
    return index_of(wanted);
  }

 private:
  bool exists(Shifted own) const {
    return own.offset == 0 || table_.lets[own.let].copies.contains(own.offset);
  }

  uint32_t index_of(Shifted own) const {
    return own.offset == 0 ? own.let : table_.lets[own.let].copies.at(own.offset);
  }

  [[noreturn]] void fail(Shifted own, std::string_view cause) const {
    place_.fail(fmt::format("{} cannot be read at the offset {}: {}",
                            let_role(table_.lets[own.let].name), own.offset, cause));
  }

  int32_t further(int32_t offset, Shifted own) const {
    if (std::cmp_greater(std::abs(offset + own.offset), kMaxRowOffset)) {
      fail(own, fmt::format("the row offset is past the limit of {}", kMaxRowOffset));
    }
    return offset + own.offset;
  }

  Shifted read_by(const Node& node, Shifted own) const {
    const Let& let = table_.lets[node.index];
    return {let.offset == 0 ? node.index : let.original, further(let.offset, own)};
  }

  Node shifted(Node node, Shifted own) const {
    if (node.op == Op::kColumn || node.op == Op::kFixed) {
      node.offset = further(node.offset, own);
    } else if (node.op == Op::kLet) {
      node.index = index_of(read_by(node, own));
      node.left = table_.lets[node.index].expression.root;
    } else if (node.op == Op::kFirst || node.op == Op::kLast) {
      if (own.offset != (node.op == Op::kFirst ? 1 : -1)) {
        fail(own, "of `first` there is only the next row, and of `last` only the one before");
      }
      node.op = node.op == Op::kFirst ? Op::kLast : Op::kFirst;
    }
    return node;
  }

  void copy(Shifted own) {
    const Expression& expression = table_.lets[own.let].expression;
    const NodeId distance = static_cast<NodeId>(table_.nodes.size()) - expression.begin;
    if (size_t{expression.root} + distance >= kMaxNodes) {
      fail(own, fmt::format("the table passes the limit of {} expression nodes", kMaxNodes));
    }
    // The copies are the last of the lets.
    const size_t n_lets = table_.lets.size();
    if (n_lets >= kMaxColumns && table_.lets[n_lets - kMaxColumns].offset != 0) {
      fail(own, fmt::format("the table passes the limit of {} lets on other rows", kMaxColumns));
    }
    for (NodeId id = expression.begin; id <= expression.root; ++id) {
      Node node = table_.nodes[id];
      if (has_operand(node.op)) node.left += distance;
      if (is_binary(node.op)) node.right += distance;
      node = shifted(node, own);
      // The copy has no text of its own: one for each offset could take any amount of memory.
      node.text_begin = node.text_end = 0;
      table_.nodes.push_back(node);
    }
    Let& original = table_.lets[own.let];
    original.copies[own.offset] = static_cast<uint32_t>(table_.lets.size());
    Let let{original.name,
            {"", expression.begin + distance, expression.root + distance, expression.line},
            own.offset,
            own.let};
    table_.lets.push_back(std::move(let));
  }

  Table& table_;
  Place place_;
};

}  // namespace

uint32_t shifted_let(Table& table, uint32_t let, int32_t offset, const Place& place) {
  return Shifter(table, place).copy_with_operands({let, offset});
}

}  // namespace gyre::air
