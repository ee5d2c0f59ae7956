#include "gyre/air/expressions.hpp"

#include <fmt/core.h>

#include <string>

#include "gyre/air/parse/value.hpp"
#include "gyre/base/text.hpp"

namespace gyre::air {
namespace {

std::string degree_text(uint32_t degree) {
  return degree == UINT32_MAX ? "2^32 - 1 or more" : std::to_string(degree);
}

NodeId higher_operand(const Node& node, const Table& table) {
  return table.nodes[node.right].degree > table.nodes[node.left].degree ? node.right : node.left;
}

// The part of a node that is too high by itself, or null.
const Node* part_to_blame(const Node& node, const Table& table, uint32_t limit) {
  NodeId part = node.left;
  switch (node.op) {
    case Op::kLet:
    case Op::kNeg:
    case Op::kPow: break;
    case Op::kAdd:
    case Op::kSub: part = higher_operand(node, table); break;
    case Op::kMul:
      part = higher_operand(node, table);
      // A product of several factors is one term, though it is several nodes.
      if (table.nodes[part].op == Op::kMul) return nullptr;
      break;
    default: return nullptr;
  }
  return table.nodes[part].degree > limit ? &table.nodes[part] : nullptr;
}

// The text hides the degrees of lets, so this names the highest that the term uses.
std::string note_on_lets(const Table& table, const Expression& expression, const Node& term) {
  const Node* highest = nullptr;
  for (NodeId id = expression.begin; id <= expression.root; ++id) {
    const Node& node = table.nodes[id];
    const bool is_in_term = node.text_begin >= term.text_begin && node.text_end <= term.text_end;
    const uint32_t to_beat = highest == nullptr ? 1 : highest->degree;
    if (node.op == Op::kLet && is_in_term && node.degree > to_beat) highest = &node;
  }
  if (highest == nullptr) return "";
  return fmt::format(", where {} has degree {}", quote(table.lets[highest->index].name),
                     degree_text(highest->degree));
}

}  // namespace

void require_degree(const Definition& air, const Table& table, const Expression& expression,
                    std::string_view role, uint32_t limit) {
  const Node& root = table.nodes[expression.root];
  if (root.degree <= limit) return;

  const Node* term = &root;
  const Let* let = nullptr;  // Whose text holds the term, if the expression's own does not.
  while (const Node* part = part_to_blame(*term, table, limit)) {
    if (term->op == Op::kLet) let = &table.lets[term->index];
    term = part;
  }
  const Expression& holder = let == nullptr ? expression : let->expression;
  const Place place{air.origin, expression.line, table.name, role};
  place.fail_in(holder.text, term->text_begin, term->text_end,
                fmt::format("its degree is {}, above the limit of {}; this term{} has degree {}{}",
                            degree_text(root.degree), limit,
                            let == nullptr ? "" : " of " + let_role(let->name),
                            degree_text(term->degree), note_on_lets(table, holder, *term)));
}

}  // namespace gyre::air
