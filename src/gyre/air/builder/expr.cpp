#include <vector>

#include "gyre/air/builder/air_draft.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"

namespace gyre {

using detail::ExprNode;
using detail::Precedence;

// A long sum is a chain that is deeper than the call stack, so it is taken apart in a loop.
ExprNode::~ExprNode() {
  if (!left && !right) return;
  std::vector<std::shared_ptr<ExprNode>> operands;
  const auto detach_operands = [&](ExprNode& node) {
    operands.push_back(std::move(node.left));
    operands.push_back(std::move(node.right));
  };
  detach_operands(*this);
  while (!operands.empty()) {
    const std::shared_ptr node = std::move(operands.back());
    operands.pop_back();
    if (node.use_count() == 1) detach_operands(*node);
  }
}

Expr ExprNode::atom(std::string text, std::string table) {
  auto node = std::make_shared<ExprNode>();
  node->symbol = std::move(text);
  node->table = std::move(table);
  return Expr(std::move(node));
}

Expr ExprNode::cell(std::string column, std::string table, int64_t offset) {
  std::string text = column;
  if (offset == 1 || offset == -1) {
    text = fmt::format("{}({})", offset == 1 ? "next" : "prev", column);
  } else if (offset != 0) {
    text = fmt::format("shift({}, {})", column, offset);
  }
  Expr result = atom(std::move(text), std::move(table));
  result.node_->column = std::move(column);
  result.node_->offset = offset;
  return result;
}

Expr ExprNode::operation(Precedence precedence, const Expr* left, std::string symbol,
                         const Expr* right) {
  Expr result = atom(std::move(symbol));
  result.node_->precedence = precedence;
  if (left != nullptr) result.node_->left = left->node_;
  if (right != nullptr) result.node_->right = right->node_;
  return result;
}

Expr Expr::integer(const std::string& digits) {
  return digits.starts_with('-') ? -ExprNode::atom(digits.substr(1)) : ExprNode::atom(digits);
}

Expr Expr::shift(int32_t n_rows) const {
  if (node_->column.empty())
    fail_input("next, prev and shift take a column, a fixed column, a let or a word");
  return ExprNode::cell(node_->column, node_->table, node_->offset + n_rows);
}

Expr Expr::pow(uint32_t exponent) const {
  return ExprNode::operation(Precedence::kPower, this, fmt::format("^{}", exponent), nullptr);
}

Expr Expr::operator-() const { return ExprNode::operation(Precedence::kSign, nullptr, "-", this); }

Expr operator+(const Expr& left, const Expr& right) {
  return ExprNode::operation(Precedence::kSum, &left, " + ", &right);
}

Expr operator-(const Expr& left, const Expr& right) {
  return ExprNode::operation(Precedence::kSum, &left, " - ", &right);
}

Expr operator*(const Expr& left, const Expr& right) {
  return ExprNode::operation(Precedence::kProduct, &left, " * ", &right);
}

Expr pack(std::span<const Expr> bits) {
  constexpr size_t kMostBits = 30;
  if (bits.empty() || bits.size() > kMostBits) {
    fail_input("pack takes from 1 to {} bits, not {}", kMostBits, bits.size());
  }
  Expr sum = bits.front();
  for (size_t i = 1; i < bits.size(); ++i) sum += (1U << i) * bits[i];
  return sum;
}

Expr operator&(const Expr& left, const Expr& right) {
  return ExprNode::operation(Precedence::kMask, &left, " & ", &right);
}

Expr operator|(const Expr& left, const Expr& right) {
  return ExprNode::operation(Precedence::kUnion, &left, " | ", &right);
}

Expr operator<<(const Expr& left, const Expr& right) {
  return ExprNode::operation(Precedence::kShift, &left, " << ", &right);
}

Expr operator>>(const Expr& left, const Expr& right) {
  return ExprNode::operation(Precedence::kShift, &left, " >> ", &right);
}

Expr operator/(const Expr& left, const Expr& right) {
  return ExprNode::operation(Precedence::kProduct, &left, " // ", &right);
}

Expr operator%(const Expr& left, const Expr& right) {
  return ExprNode::operation(Precedence::kProduct, &left, " % ", &right);
}

Expr formula::equal(const Expr& left, const Expr& right) {
  return ExprNode::operation(Precedence::kComparison, &left, " == ", &right);
}

Expr formula::less(const Expr& left, const Expr& right) {
  return ExprNode::operation(Precedence::kComparison, &left, " < ", &right);
}

Expr formula::row() { return ExprNode::atom("row"); }
Expr formula::rows() { return ExprNode::atom("rows"); }
Expr formula::source(const std::string& name) { return ExprNode::atom(name); }

// Nothing binds more tightly than an atom, so its operand is always in brackets.
Expr formula::call(const std::string& function, const std::vector<Expr>& arguments) {
  if (arguments.empty()) fail_input("the function {} needs arguments", quote(function));
  Expr list = arguments.front();
  for (size_t i = 1; i < arguments.size(); ++i) {
    list = ExprNode::operation(Precedence::kList, &list, ", ", &arguments[i]);
  }
  return ExprNode::operation(Precedence::kAtom, nullptr, function, &list);
}

}  // namespace gyre
