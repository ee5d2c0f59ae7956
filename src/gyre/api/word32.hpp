#pragma once

#include <array>
#include <cstdint>

#include "gyre/api/expr.hpp"

namespace gyre {

// A word of 32 bits, which does not fit the field. It is both a formula that computes the word and
// expressions that constraints can use, so a hash's round is written once for both.
//
// The expressions are its two halves of 16 bits, and its bits if it has them. In a sum the halves
// are only added, until TableBuilder::carry takes their excess off.
class GYRE_API Word32 {
 public:
  explicit Word32(uint32_t constant);
  Word32(const Expr& low, const Expr& high);
  // The bits are from the lowest. Nothing here constrains them.
  Word32(Expr formula, Exprs bits);
  Word32(Expr formula, const Expr& low, const Expr& high);

  const Expr& formula() const { return formula_; }
  const std::array<Expr, 2>& halves() const { return halves_; }  // The low one first.
  const Exprs& bits() const;                                     // Throws if it has none.

  // For constraints only. Its bits, or else its halves, must be columns.
  Word32 next() const;

  // These need bits, and each `^` adds the degrees of its two sides.
  Word32 rotr(uint32_t n_bits) const;
  friend GYRE_API Word32 operator>>(const Word32& word, uint32_t n_bits);
  friend GYRE_API Word32 operator^(const Word32& left, const Word32& right);
  // Has the bit of `ones` where `mask` has a 1, and that of `zeros` elsewhere.
  friend GYRE_API Word32 choose(const Word32& mask, const Word32& ones, const Word32& zeros);

  friend GYRE_API Word32 operator+(const Word32& left, const Word32& right);
  // The flag is 0 or 1.
  friend GYRE_API Word32 operator*(const Expr& flag, const Word32& word);

 private:
  Expr formula_;
  std::array<Expr, 2> halves_;
  Exprs bits_;
};

}  // namespace gyre
