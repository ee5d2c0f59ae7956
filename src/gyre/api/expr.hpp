#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "gyre/base/export.hpp"

namespace gyre {
namespace detail {
struct ExprNode;
}

// An expression of docs/reference/air.md, over the names of one TableBuilder. It never changes, and
// copies share their operands, so each operator takes constant time.
class GYRE_API Expr {
 public:
  Expr() : Expr(0) {}
  template <std::integral Integer>
  Expr(Integer value) : Expr(integer(std::to_string(value))) {}

  // Only of a column or a fixed column. Rows wrap around.
  Expr shift(int32_t n_rows) const;
  Expr next() const { return shift(1); }
  Expr prev() const { return shift(-1); }

  Expr pow(uint32_t exponent) const;
  Expr operator-() const;
  friend GYRE_API Expr operator+(const Expr& left, const Expr& right);
  friend GYRE_API Expr operator-(const Expr& left, const Expr& right);
  friend GYRE_API Expr operator*(const Expr& left, const Expr& right);
  Expr& operator+=(const Expr& right) { return *this = *this + right; }
  Expr& operator-=(const Expr& right) { return *this = *this - right; }
  Expr& operator*=(const Expr& right) { return *this = *this * right; }

 private:
  friend struct detail::ExprNode;

  explicit Expr(std::shared_ptr<detail::ExprNode> node) : node_(std::move(node)) {}
  static Expr integer(const std::string& digits);

  std::shared_ptr<detail::ExprNode> node_;
};

}  // namespace gyre
