#pragma once

#include "gyre/math/matrix_view.hpp"

namespace gyre {

// All samples at one point give one fraction of the FRI quotient. At the domain's point (x, y) that
// fraction is
// (combination of columns - slope·y - intercept) / (per_x·x + per_y·y + constant).
// Its denominator is the line through the sample point and its conjugate.
template <class T>
struct QuotientLinesOf {
  Qm31Of<T> slope;
  Qm31Of<T> intercept;
  Cm31Of<T> per_x;
  Cm31Of<T> per_y;
  Cm31Of<T> constant;

  GYRE_HD Qm31Of<T> numerator(const Qm31Of<T>& combination, const T& y) const {
    return combination - slope * y - intercept;
  }

  GYRE_HD Cm31Of<T> denominator(const T& x, const T& y) const {
    return {dot(per_x.re, x, per_y.re, y) + constant.re,
            dot(per_x.im, x, per_y.im, y) + constant.im};
  }
};

using QuotientLines = QuotientLinesOf<M31>;

struct QuotientFraction {
  ConstMatrixView combination{};  // Lifted if it is shorter than the result.
  QuotientLines lines{};
};

// Replaces non-zero values by their inverses, with one inversion and three products a value.
// `scratch` is as long as `values`.
template <class T>
GYRE_HD void invert_all(T* values, T* scratch, size_t count) {
  scratch[0] = values[0];
  for (size_t i = 1; i < count; ++i) scratch[i] = scratch[i - 1] * values[i];
  T rest = inverse(scratch[count - 1]);
  for (size_t i = count - 1; i > 0; --i) {
    const T value = values[i];
    values[i] = rest * scratch[i - 1];
    rest = rest * value;
  }
  values[0] = rest;
}

}  // namespace gyre
