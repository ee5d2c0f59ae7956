#pragma once

#include "gyre/math/portable.hpp"

namespace gyre {

class ProductSum;

// An integer modulo p = 2^31 - 1. Every operation takes and returns canonical values, below p.
struct M31 {
  static constexpr uint32_t kModulus = 0x7fffffff;

  using Sum = ProductSum;

  uint32_t value;

  // Reduces an x below 2p. If x is below p already the subtraction wraps, and the minimum is x.
  GYRE_HD static constexpr M31 reduce_once(uint32_t x) {
    const uint32_t less = x - kModulus;
    return M31{less < x ? less : x};
  }

  // The same residue, below 3·2^32, since 2^32 = 2. That leaves room to add four products.
  GYRE_HD static constexpr uint64_t shrink(uint64_t x) {
    return multiply_add(static_cast<uint32_t>(x >> 32), 2, static_cast<uint32_t>(x));
  }

  GYRE_HD static constexpr M31 reduce(uint64_t x) {
    const uint64_t small = shrink(x);
    return reduce_once(static_cast<uint32_t>(small >> 31) +
                       (static_cast<uint32_t>(small) & kModulus));
  }
};

GYRE_HD constexpr bool operator==(M31 a, M31 b) { return a.value == b.value; }

GYRE_HD constexpr M31 operator+(M31 a, M31 b) { return M31::reduce_once(a.value + b.value); }

GYRE_HD constexpr M31 operator-(M31 a, M31 b) {
  const uint32_t difference = a.value - b.value;
  const uint32_t raised = difference + M31::kModulus;
  return M31{raised < difference ? raised : difference};
}

GYRE_HD constexpr M31 operator-(M31 a) { return M31{0} - a; }

// a·b, given 2b. 2^31 = 1, so the product's halves add, and the doubling puts the split between
// them at the word boundary. Their sum is below 2p.
GYRE_HD constexpr M31 multiply_by_doubled(M31 a, uint32_t doubled) {
  const uint64_t wide = uint64_t{a.value} * doubled;
  return M31::reduce_once(static_cast<uint32_t>(wide >> 32) + (static_cast<uint32_t>(wide) >> 1));
}

GYRE_HD constexpr M31 operator*(M31 a, M31 b) { return multiply_by_doubled(a, b.value * 2); }

// a / 2^log, for log below 31: a rotation of the 31 bits.
GYRE_HD constexpr M31 divide_by_power_of_two(M31 a, uint32_t log) {
  return M31{(a.value >> log) | ((a.value << (31 - log)) & M31::kModulus)};
}

// A sum of products that is reduced once. Call `make_room` after every fourth `add`.
class ProductSum {
 public:
  GYRE_HD constexpr ProductSum() : sum_(0) {}  // NOLINT(modernize-use-default-member-init)
  GYRE_HD constexpr explicit ProductSum(M31 start) : sum_(start.value) {}

  GYRE_HD constexpr void add(M31 a, M31 b) { sum_ = multiply_add(a.value, b.value, sum_); }
  GYRE_HD constexpr void make_room() { sum_ = M31::shrink(sum_); }
  GYRE_HD constexpr M31 total() const { return M31::reduce(sum_); }

 private:
  uint64_t sum_;
};

GYRE_HD constexpr M31 dot(M31 a0, M31 b0, M31 a1, M31 b1) {
  ProductSum sum;
  sum.add(a0, b0);
  sum.add(a1, b1);
  return sum.total();
}

GYRE_HD constexpr M31 dot(M31 a0, M31 b0, M31 a1, M31 b1, M31 a2, M31 b2, M31 a3, M31 b3) {
  ProductSum sum;
  sum.add(a0, b0);
  sum.add(a1, b1);
  sum.add(a2, b2);
  sum.add(a3, b3);
  return sum.total();
}

template <class T>
GYRE_HD constexpr T square_repeatedly(const T& start, int times) {
  T x = start;
  for (int i = 0; i < times; ++i) x = x * x;
  return x;
}

// x^(p - 2), which is 0 for 0. p - 2 is 29 ones and then 01; onesK is x to the power of K ones.
template <class T>
GYRE_HD constexpr T fermat_inverse(const T& x) {
  const T ones2 = x * x * x;
  const T ones3 = ones2 * ones2 * x;
  const T ones6 = square_repeatedly(ones3, 3) * ones3;
  const T ones7 = ones6 * ones6 * x;
  const T ones14 = square_repeatedly(ones7, 7) * ones7;
  const T ones28 = square_repeatedly(ones14, 14) * ones14;
  return square_repeatedly(ones28 * ones28 * x, 2) * x;
}

GYRE_HD constexpr M31 inverse(M31 x) { return fermat_inverse(x); }

}  // namespace gyre
