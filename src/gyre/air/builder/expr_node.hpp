#pragma once

// The inside of an Expr. This header is not public.

#include "gyre/api/expr.hpp"

namespace gyre::detail {

// From loosest to tightest.
enum class Precedence : uint8_t { kSum, kProduct, kSign, kPower, kAtom };

// Its text is `left`, `symbol` and `right`. Either operand may be missing.
struct ExprNode {
  Precedence precedence = Precedence::kAtom;
  std::string symbol;
  std::shared_ptr<ExprNode> left;
  std::shared_ptr<ExprNode> right;
  // For a name: the table that declares it. For a column: which, and how many rows on.
  std::string table;
  std::string column;
  int64_t offset = 0;

  ExprNode() = default;
  ExprNode(const ExprNode&) = delete;
  ExprNode& operator=(const ExprNode&) = delete;
  ~ExprNode();

  static const ExprNode* of(const Expr& expression) { return expression.node_.get(); }

  // `table` is empty for what every table has: integers, `first` and `last`.
  static Expr atom(std::string text, std::string table = {});
  static Expr cell(std::string column, std::string table, int64_t offset = 0);
  static Expr operation(Precedence precedence, const Expr* left, std::string symbol,
                        const Expr* right);
};

}  // namespace gyre::detail
