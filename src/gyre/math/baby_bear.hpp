#pragma once

#include "gyre/math/portable.hpp"

namespace gyre {

// An integer x modulo p = 15·2^27 + 1, stored as x·2^32 mod p. Every operation takes and returns
// values below p.
struct BabyBear {
  static constexpr uint32_t kModulus = 0x78000001;
  static constexpr uint32_t kMinusInverse = 0x77ffffff;  // -1/p modulo 2^32.
  static constexpr uint32_t kRadix = 0x0ffffffe;         // 2^32 modulo p.
  static constexpr uint32_t kRadixSquared = 0x45dddde3;
  static constexpr uint32_t kTwoAdicity = 27;

  class Sum;

  uint32_t value;

  // Reduces an x below 2p. If x is below p already the subtraction wraps, and the minimum is x.
  GYRE_HD static constexpr BabyBear reduce_once(uint32_t x) {
    const uint32_t less = x - kModulus;
    return BabyBear{less < x ? less : x};
  }

  // Reduces a signed x above -p and below p, by adding p if it is negative.
  GYRE_HD static constexpr BabyBear raise(uint32_t x) {
    const uint32_t raised = x + kModulus;
    return BabyBear{raised < x ? raised : x};
  }

  // x / 2^32, for x below p·2^32. A multiple of p clears the low word.
  GYRE_HD static constexpr BabyBear divide_by_radix(uint64_t x) {
    const uint32_t multiple = static_cast<uint32_t>(x) * kMinusInverse;
    return reduce_once(static_cast<uint32_t>(multiply_add(multiple, kModulus, x) >> 32));
  }

  GYRE_HD static constexpr BabyBear from(uint32_t integer) {
    return divide_by_radix(uint64_t{integer} * kRadixSquared);
  }
  // Reduces an integer sum of words, which must be below p·2^32.
  GYRE_HD static constexpr BabyBear reduce(uint64_t sum) {
    return from(divide_by_radix(sum).value);
  }
  GYRE_HD static constexpr BabyBear one() { return BabyBear{kRadix}; }
  // Lets a template treat a scalar as it does a vector, whose `splat` gives every lane the value.
  GYRE_HD static constexpr BabyBear splat(BabyBear x) { return x; }

  GYRE_HD constexpr uint32_t integer() const { return divide_by_radix(value).value; }
};

GYRE_HD constexpr bool operator==(BabyBear a, BabyBear b) { return a.value == b.value; }

GYRE_HD constexpr BabyBear operator+(BabyBear a, BabyBear b) {
  return BabyBear::reduce_once(a.value + b.value);
}

GYRE_HD constexpr BabyBear operator-(BabyBear a, BabyBear b) {
  return BabyBear::raise(a.value - b.value);
}

GYRE_HD constexpr BabyBear operator-(BabyBear a) { return BabyBear{0} - a; }

GYRE_HD constexpr BabyBear operator*(BabyBear a, BabyBear b) {
  return BabyBear::divide_by_radix(uint64_t{a.value} * b.value);
}

// A sum of products that is reduced once. Call `make_room` after every fourth `add`, and the sum
// stays below 2p·2^32.
class BabyBear::Sum {
 public:
  GYRE_HD constexpr Sum() : sum_(0) {}  // NOLINT(modernize-use-default-member-init)
  GYRE_HD constexpr explicit Sum(BabyBear start) : sum_(multiply_add(start.value, kRadix, 0)) {}

  GYRE_HD constexpr void add(BabyBear a, BabyBear b) {
    sum_ = multiply_add(a.value, b.value, sum_);
  }
  GYRE_HD constexpr void make_room() {
    sum_ = multiply_add(static_cast<uint32_t>(sum_ >> 32), kRadix, static_cast<uint32_t>(sum_));
  }
  GYRE_HD constexpr BabyBear total() const {
    const uint64_t high = reduce_once(static_cast<uint32_t>(sum_ >> 32)).value;
    return divide_by_radix(high << 32 | static_cast<uint32_t>(sum_));
  }

 private:
  uint64_t sum_;
};

// a / 2^log, for log from 1 to 27. 1/2^27 = -15, which disposes of the bits that a shift drops.
GYRE_HD constexpr BabyBear divide_by_power_of_two(BabyBear a, uint32_t log) {
  return BabyBear::raise((a.value >> log) - (a.value & ((1U << log) - 1)) * (15U << (27 - log)));
}

template <class T>
GYRE_HD constexpr T power(T base, uint64_t exponent) {
  T result = T::one();
  for (; exponent != 0; exponent >>= 1) {
    if ((exponent & 1) != 0) result = result * base;
    base = base * base;
  }
  return result;
}

// The inverse of zero is taken to be zero.
GYRE_HD constexpr BabyBear inverse(BabyBear x) { return power(x, BabyBear::kModulus - 2); }

// Plonky3's generator of the subgroup of 2^log_order elements.
GYRE_HD constexpr BabyBear root_of_unity(uint32_t log_order) {
  return power(BabyBear::from(0x1a427a41), uint64_t{1} << (BabyBear::kTwoAdicity - log_order));
}

}  // namespace gyre
