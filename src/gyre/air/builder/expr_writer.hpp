#pragma once

// This header is not public.

#include <functional>
#include <span>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "gyre/air/builder/expr_node.hpp"

namespace gyre::detail {

// Spells one table's expressions, in time and text linear in their distinct nodes. A part that is
// long and used twice, or that nests too deeply for the AIR file, becomes a let.
class ExprWriter {
 public:
  // `roots` has an entry for each use, and must outlive the writer. `new_name` names those lets.
  ExprWriter(const std::string& table, std::span<const Expr> roots,
             const std::function<std::string()>& new_name);

  // Of one of the roots.
  std::string text(const Expr& root) const;
  // The names and texts of the lets that those texts need.
  const std::vector<std::pair<std::string, std::string>>& lets() const { return lets_; }

 private:
  struct Usage {
    size_t n_uses = 0;
    // Of its text, in which a let is one node.
    size_t n_nodes = 1;
    size_t nesting = 0;
    std::string let;
  };

  // Returns the distinct nodes, operands first.
  std::vector<const ExprNode*> count_uses(std::span<const Expr> roots);
  bool needs_brackets(const ExprNode& user, const ExprNode* operand, bool is_right) const;
  std::string spell(const ExprNode* root) const;

  std::unordered_map<const ExprNode*, Usage> usages_;
  std::vector<std::pair<std::string, std::string>> lets_;
};

}  // namespace gyre::detail
