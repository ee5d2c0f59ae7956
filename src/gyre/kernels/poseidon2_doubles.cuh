#pragma once

// Poseidon2 for GPUs that are fast at doubles. A product with 64 bits holds a multiprocessor up for
// four cycles, and Montgomery's reduction takes two of them. Here a double gives the quotient by p,
// so the remainder needs only low words, and sums are not reduced at all.

#include "gyre/kernels/kernel.hpp"
#include "gyre/math/poseidon2.hpp"

namespace gyre::kernels {

// An integer below 2^37 that stands for its residue. Its bits are those of a subnormal double, so
// it takes no conversion and adds exactly. One below 1.01p is *small*.
struct Unreduced {
  double subnormal;
};

GYRE_HD Unreduced operator+(Unreduced a, Unreduced b) { return {a.subnormal + b.subnormal}; }

GYRE_HD Unreduced add_twice(Unreduced a, Unreduced b) {
  return {__builtin_fma(b.subnormal, 2.0, a.subnormal)};
}

GYRE_DEVICE Unreduced widen(uint32_t word) { return {of_words(0, word)}; }

struct Factor {
  // Low by more than rounding can make up, so that no quotient is too large.
  static constexpr double kOverModulus = (1 - 0x1p-50) / BabyBear::kModulus;

  uint32_t low;
  double over_modulus;

  GYRE_HD static constexpr Factor from(uint32_t x) { return {x, x * kOverModulus}; }
  // No double is as large as 2^1074 / p.
  GYRE_DEVICE static Factor from(Unreduced x) {
    return {low_word(x.subnormal), x.subnormal * 0x1p1000 * (0x1p74 * kOverModulus)};
  }
};

// A small residue of a·b, which must be below 2^73, plus a small `c`.
GYRE_DEVICE uint32_t multiply(Unreduced a, Factor b, uint32_t c = 0) {
  const uint32_t quotient = low_word(scale_subnormal(a.subnormal, b.over_modulus));
  return multiply_add_low(quotient, 0 - BabyBear::kModulus,
                          multiply_add_low(low_word(a.subnormal), b.low, c));
}

// The same for an `a` of one word. Keeping its high word saves clearing another.
GYRE_DEVICE Unreduced multiply_word(Unreduced a, Factor b, uint32_t c = 0) {
  return {of_words(high_word(a.subnormal), multiply(a, b, c))};
}

GYRE_DEVICE uint32_t reduce(Unreduced x) { return multiply(x, Factor::from(1U)); }

GYRE_DEVICE void assign(Unreduced& to, BabyBear from) {
  constexpr Factor kOverRadix = Factor::from(BabyBear{1}.integer());
  to = multiply_word(widen(from.value), kOverRadix);
}

GYRE_DEVICE BabyBear element_of(Unreduced x) {
  return BabyBear::reduce_once(multiply(x, Factor::from(BabyBear::kRadix)));
}

struct PlainRoundConstant {
  Unreduced integer;

  // NOLINTNEXTLINE(google-explicit-constructor)
  GYRE_HD constexpr PlainRoundConstant(uint32_t value) : integer{value * 0x1p-1074} {}
};

// The result is small, and `mix_fully` multiplies that by at most 35.
GYRE_DEVICE Unreduced sbox(Unreduced x, PlainRoundConstant constant) {
  const Unreduced first = x + constant.integer;
  const Factor second = Factor::from(multiply(first, Factor::from(first)));
  return multiply_word(multiply_word(widen(multiply(first, second)), second), second);
}

struct DiagonalFactors {
  Factor entries[kPoseidon2Width];
};

GYRE_UNFOLDED_TABLE DiagonalFactors kDiagonalFactors = [] {
  DiagonalFactors factors{};
  for (size_t i = 0; i < kPoseidon2Width; ++i) {
    factors.entries[i] = Factor::from(diagonal_entry(i).integer());
  }
  return factors;
}();

GYRE_DEVICE void partial_rounds(Unreduced (&state)[kPoseidon2Width]) {
  GYRE_UNROLL
  for (size_t i = 1; i < kPoseidon2Width; ++i) state[i] = widen(reduce(state[i]));
  GYRE_KEEP_ROLLED
  for (const PlainRoundConstant constant : kPartialRoundConstants<PlainRoundConstant>) {
    state[0] = sbox(state[0], constant);
    const uint32_t sum = reduce(sum_of_others(state) + state[0]);
    GYRE_UNROLL
    for (size_t i = 0; i < kPoseidon2Width; ++i) {
      state[i] = multiply_word(state[i], kDiagonalFactors.entries[i], sum);
    }
  }
}

// The elements are small, before and after.
GYRE_DEVICE void poseidon2(Unreduced (&state)[kPoseidon2Width]) {
  all_rounds<PlainRoundConstant>(state);
  GYRE_UNROLL
  for (Unreduced& element : state) element = widen(reduce(element));
}

}  // namespace gyre::kernels
