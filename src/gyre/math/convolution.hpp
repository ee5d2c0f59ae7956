#pragma once

// Fourier transforms of 16 elements of BabyBear, in registers. A cyclic convolution is the product
// of two spectra, entry by entry. A spectrum is in bit-reversed order.

#include "gyre/math/baby_bear.hpp"
#include "gyre/math/row_order.hpp"

namespace gyre {

inline constexpr size_t kConvolutionSize = 16;

struct SixteenthRoots {
  BabyBear powers[kConvolutionSize] = {BabyBear::one()};

  GYRE_HD constexpr SixteenthRoots() {
    for (size_t i = 1; i < kConvolutionSize; ++i) powers[i] = powers[i - 1] * root_of_unity(4);
  }
};

// x·ω^exponent, for an exponent that is known when compiling.
GYRE_HD BabyBear turned(BabyBear x, size_t exponent) {
  constexpr SixteenthRoots kRoots;
  return exponent % kConvolutionSize == 0 ? x : x * kRoots.powers[exponent % kConvolutionSize];
}

GYRE_HD void to_spectrum(BabyBear (&values)[kConvolutionSize]) {
  GYRE_UNROLL
  for (size_t layer = 0; layer < 4; ++layer) {
    const size_t half = size_t{8} >> layer;
    GYRE_UNROLL
    for (size_t i = 0; i < kConvolutionSize; ++i) {
      if ((i & half) != 0) continue;
      const BabyBear difference = values[i] - values[i + half];
      values[i] = values[i] + values[i + half];
      values[i + half] = turned(difference, i << layer);
    }
  }
}

// Interpolates a chunk, and adds up the coefficients over the subsets of each index's bits. The
// result is 16 times the chunk's part of a codeword's message.
GYRE_HD void to_message(BabyBear (&values)[kConvolutionSize]) {
  BabyBear spectrum[kConvolutionSize];
  GYRE_UNROLL
  for (size_t i = 0; i < kConvolutionSize; ++i) spectrum[i] = values[(0 - i) % kConvolutionSize];
  to_spectrum(spectrum);
  GYRE_UNROLL
  for (uint32_t i = 0; i < kConvolutionSize; ++i) values[i] = spectrum[reverse_bits(i, 4)];
  GYRE_UNROLL
  for (size_t layer = 0; layer < 4; ++layer) {
    GYRE_UNROLL
    for (size_t i = 0; i < kConvolutionSize; ++i) {
      if ((i >> layer & 1) != 0) values[i] = values[i] + values[i ^ size_t{1} << layer];
    }
  }
}

// The result is 16 times too large.
GYRE_HD void from_spectrum(BabyBear (&values)[kConvolutionSize]) {
  GYRE_UNROLL
  for (size_t layer = 0; layer < 4; ++layer) {
    const size_t half = size_t{1} << layer;
    GYRE_UNROLL
    for (size_t i = 0; i < kConvolutionSize; ++i) {
      if ((i & half) != 0) continue;
      const BabyBear term = turned(values[i + half], 0 - (i << (3 - layer)));
      values[i + half] = values[i] - term;
      values[i] = values[i] + term;
    }
  }
}

}  // namespace gyre
