#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "gyre/base/export.hpp"

namespace gyre {
namespace detail {
struct ExprNode;
}

// An expression of docs/reference/air.md or a formula of docs/reference/computed.md, over the names
// of one TableBuilder. It never changes, and copies share their operands, so each operator takes
// constant time.
class GYRE_API Expr {
 public:
  Expr() : Expr(0) {}
  template <std::integral Integer>
  Expr(Integer value) : Expr(integer(std::to_string(value))) {}

  // Only of a column, a fixed column, a let or a word. Rows wrap around.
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

using Exprs = std::vector<Expr>;

// `make(0)`, `make(1)` and so on.
template <class Make>
auto array_of(size_t size, Make make) {
  std::vector<decltype(make(size))> items;
  items.reserve(size);
  for (size_t i = 0; i < size; ++i) items.push_back(make(i));
  return items;
}

// The number that has these bits, from the lowest. There are from 1 to 30.
GYRE_API Expr pack(std::span<const Expr> bits);

// Only formulas have these. `/` is the file's `//`.
GYRE_API Expr operator&(const Expr& left, const Expr& right);
GYRE_API Expr operator|(const Expr& left, const Expr& right);
GYRE_API Expr operator<<(const Expr& left, const Expr& right);
GYRE_API Expr operator>>(const Expr& left, const Expr& right);
GYRE_API Expr operator/(const Expr& left, const Expr& right);
GYRE_API Expr operator%(const Expr& left, const Expr& right);

namespace formula {

GYRE_API Expr equal(const Expr& left, const Expr& right);
GYRE_API Expr less(const Expr& left, const Expr& right);

GYRE_API Expr row();
GYRE_API Expr rows();
// An input or a table, or a column of one as "owner.column", for `rows`, `at` and `row_of`.
GYRE_API Expr source(const std::string& name);

// Any of the functions, as in `call("rotr32", {word, 7})`.
GYRE_API Expr call(const std::string& function, const std::vector<Expr>& arguments);

inline Expr select(const Expr& c, const Expr& a, const Expr& b) {
  return call("select", {c, a, b});
}
inline Expr rows(const std::string& owner) { return call("rows", {source(owner)}); }
inline Expr at(const std::string& column, const Expr& row) {
  return call("at", {source(column), row});
}

}  // namespace formula
}  // namespace gyre
