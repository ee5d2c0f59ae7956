#include "gyre/air/builder/air_draft.hpp"

#include <algorithm>

#include "gyre/air/definition.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"

namespace gyre::detail {
namespace {

// Proofs are bound to an AIR as written, so changing either of these changes built AIRs' proofs.
constexpr size_t kMostRepeatedNodes = 7;  // `1 - last` reads better than a name for it.
constexpr size_t kMostNesting = 128;
static_assert(kMostNesting + 2 <= air::kMaxNesting, "an operator adds a sign and a bracket");

}  // namespace

ExprWriter::ExprWriter(const std::string& table, std::span<const Expr> roots,
                       const std::function<std::string()>& new_name) {
  for (const ExprNode* node : count_uses(roots)) {
    if (!node->table.empty() && node->table != table) {
      fail_input("table {} uses {}, which belongs to table {}", quote(table), quote(node->symbol),
                 quote(node->table));
    }
    Usage& usage = usages_.at(node);
    for (const bool is_right : {false, true}) {
      const ExprNode* operand = (is_right ? node->right : node->left).get();
      if (operand == nullptr) continue;
      const Usage& inner = usages_.at(operand);
      usage.n_nodes += inner.n_nodes;
      usage.nesting = std::max(usage.nesting,
                               inner.nesting + (needs_brackets(*node, operand, is_right) ? 1 : 0));
    }
    if (node->precedence == Precedence::kSign) ++usage.nesting;
    if (!new_name) {
      if (usage.n_nodes <= air::kMaxNodes) continue;
      fail_input("a formula of table {} passes the limit of {} nodes; make its shared parts words",
                 quote(table), air::kMaxNodes);
    }
    if ((usage.n_uses > 1 && usage.n_nodes > kMostRepeatedNodes) || usage.nesting > kMostNesting) {
      lets_.emplace_back(new_name(), spell(node));
      usage = {.let = lets_.back().first};
    }
  }
}

std::string ExprWriter::text(const Expr& root) const { return spell(ExprNode::of(root)); }

std::vector<const ExprNode*> ExprWriter::count_uses(std::span<const Expr> roots) {
  struct Visit {
    const ExprNode* node = nullptr;
    bool is_leaving = false;
  };
  std::vector<const ExprNode*> order;
  std::vector<Visit> visits;
  for (const Expr& root : roots) {
    visits.push_back({ExprNode::of(root)});
    while (!visits.empty()) {
      const Visit visit = visits.back();
      visits.pop_back();
      const ExprNode* node = visit.node;
      if (visit.is_leaving) {
        order.push_back(node);
      } else if (node != nullptr && ++usages_[node].n_uses == 1) {
        visits.insert(visits.end(), {{node, true}, {node->right.get()}, {node->left.get()}});
      }
    }
  }
  return order;
}

// Operators group to the left, but for a power of a power, which the format wants bracketed.
bool ExprWriter::needs_brackets(const ExprNode& user, const ExprNode* operand,
                                bool is_right) const {
  if (operand == nullptr || !usages_.at(operand).let.empty()) return false;
  if (operand->precedence != user.precedence) return operand->precedence < user.precedence;
  return is_right || user.precedence == Precedence::kPower ||
         user.precedence == Precedence::kComparison;
}

std::string ExprWriter::spell(const ExprNode* root) const {
  // A node yet to be spelt, or else plain text.
  struct Piece {
    const ExprNode* node = nullptr;
    std::string_view text;
  };
  std::string text;
  std::vector<Piece> pieces{{root}};  // The last is written first.
  const auto push_operand = [&](const ExprNode& user, const ExprNode* operand, bool is_right) {
    if (needs_brackets(user, operand, is_right)) {
      pieces.insert(pieces.end(), {{.text = ")"}, {operand}, {.text = "("}});
    } else {
      pieces.push_back({operand});
    }
  };
  while (!pieces.empty()) {
    const Piece piece = pieces.back();
    pieces.pop_back();
    if (piece.node == nullptr) {
      text += piece.text;
    } else if (const std::string& let = usages_.at(piece.node).let; !let.empty()) {
      text += let;
    } else {
      push_operand(*piece.node, piece.node->right.get(), true);
      pieces.push_back({.text = piece.node->symbol});
      push_operand(*piece.node, piece.node->left.get(), false);
    }
  }
  return text;
}

}  // namespace gyre::detail
