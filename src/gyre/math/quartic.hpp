#pragma once

// BabyBear[X]/(X⁴ - 11), written once over any `T` with BabyBear's operations: a scalar or a vector
// of lanes.

#include "gyre/math/baby_bear.hpp"

namespace gyre {

// The coordinates of 1, X, X² and X³.
template <class T>
struct QuarticOf {
  T coordinates[4];

  GYRE_HD static constexpr QuarticOf from(const T& x) {
    const T zero = T::splat(BabyBear{0});
    return {{x, zero, zero, zero}};
  }
  GYRE_HD static constexpr QuarticOf one() { return from(T::splat(BabyBear::one())); }
  GYRE_HD static constexpr QuarticOf splat(const QuarticOf<BabyBear>& x) {
    return {{T::splat(x[0]), T::splat(x[1]), T::splat(x[2]), T::splat(x[3])}};
  }

  GYRE_HD constexpr T& operator[](size_t k) { return coordinates[k]; }
  GYRE_HD constexpr const T& operator[](size_t k) const { return coordinates[k]; }
};

using Quartic = QuarticOf<BabyBear>;

GYRE_HD constexpr Quartic quartic_basis(size_t k) {
  Quartic element{};
  element[k] = BabyBear::one();
  return element;
}

GYRE_HD constexpr bool operator==(const Quartic& a, const Quartic& b) {
  return a[0] == b[0] && a[1] == b[1] && a[2] == b[2] && a[3] == b[3];
}

template <class T>
GYRE_HD constexpr QuarticOf<T> operator+(const QuarticOf<T>& a, const QuarticOf<T>& b) {
  return {{a[0] + b[0], a[1] + b[1], a[2] + b[2], a[3] + b[3]}};
}

template <class T>
GYRE_HD constexpr QuarticOf<T> operator-(const QuarticOf<T>& a, const QuarticOf<T>& b) {
  return {{a[0] - b[0], a[1] - b[1], a[2] - b[2], a[3] - b[3]}};
}

template <class T>
GYRE_HD constexpr QuarticOf<T> operator-(const QuarticOf<T>& a) {
  return {{-a[0], -a[1], -a[2], -a[3]}};
}

template <class T>
GYRE_HD constexpr QuarticOf<T> operator*(const QuarticOf<T>& a, const T& b) {
  return {{a[0] * b, a[1] * b, a[2] * b, a[3] * b}};
}

// A factor with its wrapped coordinates worked out, so that a product is sixteen multiplications
// and four reductions. Coordinate k of X^i times it is `entry(k, i)`.
template <class T>
struct MultiplierOf {
  T wrapped[4];  // The first is unused: it rounds the size up for vector loads.
  T plain[4];

  GYRE_HD static constexpr MultiplierOf from(const QuarticOf<T>& b) {
    constexpr BabyBear kWrap = BabyBear::from(11);
    const T wrap = T::splat(kWrap);
    return {{b[0], b[1] * wrap, b[2] * wrap, b[3] * wrap}, {b[0], b[1], b[2], b[3]}};
  }

  GYRE_HD constexpr const T& entry(size_t k, size_t i) const {
    return k >= i ? plain[k - i] : wrapped[k + 4 - i];
  }
};

using Multiplier = MultiplierOf<BabyBear>;

// A sum of products that is reduced once.
template <class T>
class QuarticSumOf {
 public:
  // The factor's coordinates may be scalars where `a` has vectors.
  template <class U>
  GYRE_HD constexpr void add(const QuarticOf<T>& a, const MultiplierOf<U>& b) {
    GYRE_UNROLL
    for (size_t k = 0; k < 4; ++k) {
      GYRE_UNROLL
      for (size_t i = 0; i < 4; ++i) sums_[k].add(a[i], b.entry(k, i));
    }
  }

  // This adds one product to each coordinate, where the other `add` adds four.
  template <class U>
  GYRE_HD constexpr void add(const T& a, const QuarticOf<U>& b) {
    GYRE_UNROLL
    for (size_t k = 0; k < 4; ++k) sums_[k].add(a, b[k]);
  }

  GYRE_HD constexpr void make_room() {
    GYRE_UNROLL
    for (auto& sum : sums_) sum.make_room();
  }

  GYRE_HD constexpr QuarticOf<T> total() const {
    return {{sums_[0].total(), sums_[1].total(), sums_[2].total(), sums_[3].total()}};
  }

 private:
  typename T::Sum sums_[4];
};

using QuarticSum = QuarticSumOf<BabyBear>;

template <class T, class U>
GYRE_HD constexpr QuarticOf<T> operator*(const QuarticOf<T>& a, const MultiplierOf<U>& b) {
  QuarticSumOf<T> sum;
  sum.add(a, b);
  return sum.total();
}

template <class T>
GYRE_HD constexpr QuarticOf<T> operator*(const QuarticOf<T>& a, const QuarticOf<T>& b) {
  return a * MultiplierOf<T>::from(b);
}

GYRE_HD constexpr Quartic& operator+=(Quartic& a, const Quartic& b) { return a = a + b; }
GYRE_HD constexpr Quartic& operator*=(Quartic& a, const Quartic& b) { return a = a * b; }

// The inverse of zero is taken to be zero. Two conjugations bring the denominator down to the base
// field.
GYRE_HD constexpr Quartic inverse(const Quartic& a) {
  const Quartic conjugate{{a[0], -a[1], a[2], -a[3]}};
  const Quartic even = a * conjugate;
  const Quartic even_conjugate{{even[0], BabyBear{0}, -even[2], BabyBear{0}}};
  return conjugate * even_conjugate * inverse((even * even_conjugate)[0]);
}

}  // namespace gyre
