#pragma once

// CM31 = M31[i]/(i² + 1) and QM31 = CM31[u]/(u² - 2 - i). They are written once over any `T` with
// M31's operations: a scalar, a vector of lanes, or a value of a tape.

#include "gyre/math/m31.hpp"

namespace gyre {

template <class T>
struct Cm31Of {
  T re;
  T im;
};

// The coordinates of 1, i, u and iu.
template <class T>
struct Qm31Of {
  T coordinates[4];

  GYRE_HD constexpr T& operator[](size_t k) { return coordinates[k]; }
  GYRE_HD constexpr const T& operator[](size_t k) const { return coordinates[k]; }
  GYRE_HD constexpr Cm31Of<T> low() const { return {coordinates[0], coordinates[1]}; }
  GYRE_HD constexpr Cm31Of<T> high() const { return {coordinates[2], coordinates[3]}; }
};

using CM31 = Cm31Of<M31>;
using QM31 = Qm31Of<M31>;

GYRE_HD constexpr QM31 to_qm31(M31 x) { return {{x, M31{0}, M31{0}, M31{0}}}; }

GYRE_HD constexpr QM31 qm31_basis(size_t k) {
  QM31 element{};
  element[k] = M31{1};
  return element;
}

GYRE_HD constexpr bool is_canonical(const QM31& a) {
  return a[0].value < M31::kModulus && a[1].value < M31::kModulus && a[2].value < M31::kModulus &&
         a[3].value < M31::kModulus;
}

GYRE_HD constexpr bool operator==(const QM31& a, const QM31& b) {
  return a[0] == b[0] && a[1] == b[1] && a[2] == b[2] && a[3] == b[3];
}

template <class T>
GYRE_HD constexpr Cm31Of<T> operator+(const Cm31Of<T>& a, const Cm31Of<T>& b) {
  return {a.re + b.re, a.im + b.im};
}

template <class T>
GYRE_HD constexpr Cm31Of<T> operator-(const Cm31Of<T>& a, const Cm31Of<T>& b) {
  return {a.re - b.re, a.im - b.im};
}

template <class T>
GYRE_HD constexpr Cm31Of<T> operator*(const Cm31Of<T>& a, const Cm31Of<T>& b) {
  return {dot(a.re, b.re, a.im, -b.im), dot(a.re, b.im, a.im, b.re)};
}

template <class T>
GYRE_HD constexpr T norm(const Cm31Of<T>& a) {
  return dot(a.re, a.re, a.im, a.im);
}

// Split from `inverse` so that callers can invert many norms at the price of one.
template <class T>
GYRE_HD constexpr Cm31Of<T> inverse_given_norm(const Cm31Of<T>& a, const T& inverse_norm) {
  return {a.re * inverse_norm, -(a.im * inverse_norm)};
}

template <class T>
GYRE_HD constexpr Cm31Of<T> times_u_squared(const Cm31Of<T>& a) {
  return {a.re + a.re - a.im, a.re + a.im + a.im};
}

template <class T>
GYRE_HD constexpr Qm31Of<T> operator+(const Qm31Of<T>& a, const Qm31Of<T>& b) {
  return {{a[0] + b[0], a[1] + b[1], a[2] + b[2], a[3] + b[3]}};
}

template <class T>
GYRE_HD constexpr Qm31Of<T> operator-(const Qm31Of<T>& a, const Qm31Of<T>& b) {
  return {{a[0] - b[0], a[1] - b[1], a[2] - b[2], a[3] - b[3]}};
}

template <class T>
GYRE_HD constexpr Qm31Of<T> operator-(const Qm31Of<T>& a) {
  return {{-a[0], -a[1], -a[2], -a[3]}};
}

template <class T>
GYRE_HD constexpr Qm31Of<T> operator*(const Qm31Of<T>& a, const T& b) {
  return {{a[0] * b, a[1] * b, a[2] * b, a[3] * b}};
}

template <class T>
GYRE_HD constexpr Qm31Of<T> operator*(const Qm31Of<T>& a, const Cm31Of<T>& b) {
  const Cm31Of<T> low = a.low() * b;
  const Cm31Of<T> high = a.high() * b;
  return {{low.re, low.im, high.re, high.im}};
}

// Sixteen products and four reductions. All other work is on `b`, so put a loop's invariant there.
template <class T>
GYRE_HD constexpr Qm31Of<T> operator*(const Qm31Of<T>& a, const Qm31Of<T>& b) {
  const Cm31Of<T> wrapped = times_u_squared(b.high());
  const T minus_b1 = -b[1];
  return {{dot(a[0], b[0], a[1], minus_b1, a[2], wrapped.re, a[3], -wrapped.im),
           dot(a[0], b[1], a[1], b[0], a[2], wrapped.im, a[3], wrapped.re),
           dot(a[0], b[2], a[1], -b[3], a[2], b[0], a[3], minus_b1),
           dot(a[0], b[3], a[1], b[2], a[2], b[1], a[3], b[0])}};
}

// The conjugate over CM31: u becomes -u.
template <class T>
GYRE_HD constexpr Qm31Of<T> conjugate(const Qm31Of<T>& a) {
  return {{a[0], a[1], -a[2], -a[3]}};
}

// The inverse of zero is taken to be zero.
template <class T>
GYRE_HD constexpr Qm31Of<T> inverse(const Qm31Of<T>& a) {
  const Cm31Of<T> times_conjugate = a.low() * a.low() - times_u_squared(a.high() * a.high());
  return conjugate(a) * inverse_given_norm(times_conjugate, inverse(norm(times_conjugate)));
}

}  // namespace gyre
