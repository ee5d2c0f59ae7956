#pragma once

// Starknet's field on plain integers, where felt252.hpp has Montgomery's form and lazy sums. Each
// function takes any 256 bits, and gives a canonical value.

#include "gyre/math/felt252.hpp"

namespace gyre {

GYRE_HD Felt252 reduce(const Felt252& x) {
  const Felt252 small = reduce_weakly(x);
  return is_canonical(small) ? small : small - Felt252::modulus_times(1);
}

GYRE_HD bool is_zero(const Felt252& x) {
  return (x.limbs[0] | x.limbs[1] | x.limbs[2] | x.limbs[3]) == 0;
}

GYRE_HD Felt252 field_sum(const Felt252& a, const Felt252& b) {
  return reduce(reduce_weakly(a) + reduce_weakly(b));
}

GYRE_HD Felt252 field_difference(const Felt252& a, const Felt252& b) {
  return reduce(reduce_weakly(a) + Felt252::modulus_times(2) - reduce_weakly(b));
}

GYRE_HD Felt252 field_product(const Felt252& a, const Felt252& b) {
  return reduce(montgomery_product(to_montgomery(a), reduce_weakly(b)));
}

// Inversion by Bernstein and Yang's division steps, which take a fifth of the instructions of
// Fermat's power. A step halves g after adding or subtracting f, so (f, g) goes from (p, x) to
// (±1, 0). Thirty steps depend on the lowest digits alone, and are then applied as one matrix.
namespace divsteps {

inline constexpr int kBits = 30;
inline constexpr int kDigits = 9;
inline constexpr int32_t kMask = (1 << kBits) - 1;

// In base 2^30. Only the top digit has a sign.
struct Number {
  int32_t digits[kDigits];
};

GYRE_HD constexpr int32_t modulus_digit(int index) {
  return index == 0 ? 1 : index == 6 ? 17 << 12 : index == 8 ? 1 << 11 : 0;
}

// 2^30 times a new number, as a combination of the old f and g.
struct Weights {
  int32_t of_f;
  int32_t of_g;
};

struct Matrix {
  Weights f{1, 0};
  Weights g{0, 1};
};

// `delta` is twice the paper's, which starts at a half.
GYRE_HD Matrix take_steps(int32_t& delta, uint32_t f, uint32_t g) {
  Matrix matrix;
  GYRE_UNROLL
  for (int i = 0; i < kBits; ++i) {
    const bool is_odd = (g & 1) != 0;
    const bool swaps = is_odd && delta > 0;
    const int32_t sign = swaps ? -1 : is_odd ? 1 : 0;
    const Weights kept = swaps ? matrix.g : matrix.f;
    const uint32_t sum = g + static_cast<uint32_t>(sign) * f;
    matrix = {{2 * kept.of_f, 2 * kept.of_g},
              {matrix.g.of_f + sign * matrix.f.of_f, matrix.g.of_g + sign * matrix.f.of_g}};
    f = swaps ? g : f;
    g = sum >> 1;
    delta = (swaps ? -delta : delta) + 2;
  }
  return matrix;
}

// The combination over 2^30, modulo p. Since p is 1 modulo 2^30, the multiple of p that makes the
// division exact is the sum's lowest digit. For f and g themselves that is 0. Other numbers grow by
// p / 2 at most.
template <bool IsExact>
GYRE_HD Number combine(Weights weights, const Number& f, const Number& g) {
  const auto term = [&](int i) {
    return int64_t{weights.of_f} * f.digits[i] + int64_t{weights.of_g} * g.digits[i];
  };
  const int32_t multiple =
      IsExact ? 0 : static_cast<int32_t>(static_cast<uint32_t>(term(0)) << 2) >> 2;
  Number result;
  int64_t carry = 0;
  GYRE_UNROLL
  for (int i = 0; i < kDigits; ++i) {
    carry += term(i) - int64_t{multiple} * modulus_digit(i);
    if (i > 0) result.digits[i - 1] = static_cast<int32_t>(carry) & kMask;
    carry >>= kBits;
  }
  result.digits[kDigits - 1] = static_cast<int32_t>(carry);
  return result;
}

GYRE_HD bool is_zero(const Number& x) {
  int32_t bits = 0;
  GYRE_UNROLL
  for (const int32_t digit : x.digits) bits |= digit;
  return bits == 0;
}

}  // namespace divsteps

// It is 0 for 0.
GYRE_HD Felt252 field_inverse(const Felt252& x) {
  using divsteps::combine;
  using divsteps::kBits;
  using divsteps::kDigits;
  const Felt252 value = reduce(x);
  divsteps::Number f;
  divsteps::Number g;
  GYRE_UNROLL
  for (int i = 0; i < kDigits; ++i) {
    const int limb = kBits * i / 64;
    const Felt252::Wide window =
        Felt252::Wide{limb == 3 ? 0 : value.limbs[limb + 1]} << 64 | value.limbs[limb];
    f.digits[i] = divsteps::modulus_digit(i);
    g.digits[i] = static_cast<int32_t>(window >> (kBits * i % 64)) & divsteps::kMask;
  }
  // f and g over x, modulo p. There are at most 25 rounds, so these stay below 14p.
  divsteps::Number f_over_x{};
  divsteps::Number g_over_x{{1}};
  for (int32_t delta = 1; !is_zero(g);) {
    const divsteps::Matrix matrix = divsteps::take_steps(delta, f.digits[0], g.digits[0]);
    const divsteps::Number next_f = combine<true>(matrix.f, f, g);
    const divsteps::Number next_f_over_x = combine<false>(matrix.f, f_over_x, g_over_x);
    g = combine<true>(matrix.g, f, g);
    g_over_x = combine<false>(matrix.g, f_over_x, g_over_x);
    f = next_f;
    f_over_x = next_f_over_x;
  }
  Felt252 wrapped{{static_cast<uint64_t>(int64_t{f_over_x.digits[kDigits - 1]})}};
  GYRE_UNROLL
  for (int i = kDigits - 2; i >= 0; --i) wrapped.append_digit(f_over_x.digits[i], kBits);
  const Felt252 offset = Felt252::modulus_times(16);
  return reduce(f.digits[kDigits - 1] < 0 ? offset - wrapped : offset + wrapped);
}

}  // namespace gyre
