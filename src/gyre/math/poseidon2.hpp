#pragma once

// Poseidon2 over BabyBear: width 16, x⁷, 8 full and 13 partial rounds. Written once over a scalar
// or a vector of lanes.

#include "gyre/math/poseidon2_constants.hpp"

namespace gyre {

inline constexpr size_t kPoseidon2Width = 16;
inline constexpr size_t kPoseidon2Rate = 8;  // Also the length of a digest.

// a·b / 2^32. If both lie between -p and p then so does the result, with no correction.
GYRE_HD int32_t signed_product(int32_t a, int32_t b) {
  constexpr auto kModulus = static_cast<int32_t>(BabyBear::kModulus);
#ifdef __CUDA_ARCH__
  // As `multiply_add`.
  int32_t high;
  asm("{ .reg .b64 wide; .reg .b32 low, multiple;"
      "  mul.wide.s32 wide, %1, %2; mov.b64 {low, %0}, wide; mul.lo.u32 multiple, low, %3;"
      "  mad.lo.cc.s32 low, multiple, %4, low; madc.hi.s32 %0, multiple, %4, %0; }"
      : "=r"(high)
      : "r"(a), "r"(b), "n"(BabyBear::kMinusInverse), "n"(kModulus));
  return high;
#else
  const int64_t wide = int64_t{a} * b;
  const uint32_t multiple = static_cast<uint32_t>(wide) * BabyBear::kMinusInverse;
  return static_cast<int32_t>((wide + int64_t{static_cast<int32_t>(multiple)} * kModulus) >> 32);
#endif
}

// (x + constant)⁷.
GYRE_HD BabyBear sbox(BabyBear x, RoundConstant constant) {
  const int32_t first = static_cast<int32_t>(x.value) + constant.negative;
  const int32_t second = signed_product(first, first);
  const int32_t seventh =
      signed_product(signed_product(second, first), signed_product(second, second));
  return BabyBear::raise(static_cast<uint32_t>(seventh));
}

template <class T>
GYRE_HD T add_twice(const T& a, const T& b) {
  return a + (b + b);
}

// Multiplies by the circulant matrix (2 3 1 1).
template <class T>
GYRE_HD void mix_group(T& first, T& second, T& third, T& fourth) {
  const T low = first + second;
  const T high = third + fourth;
  const T all = low + high;
  const T with_second = all + second;
  const T with_fourth = all + fourth;
  second = add_twice(with_second, third);
  fourth = add_twice(with_fourth, first);
  first = with_second + low;
  third = with_fourth + high;
}

// Each group of four is mixed, and the groups' sum is added.
template <class T>
GYRE_HD void mix_fully(T (&state)[kPoseidon2Width]) {
  GYRE_UNROLL
  for (size_t i = 0; i < kPoseidon2Width; i += 4) {
    mix_group(state[i], state[i + 1], state[i + 2], state[i + 3]);
  }
  GYRE_UNROLL
  for (size_t k = 0; k < 4; ++k) {
    const T sum = (state[k] + state[k + 4]) + (state[k + 8] + state[k + 12]);
    GYRE_UNROLL
    for (size_t i = k; i < kPoseidon2Width; i += 4) state[i] = state[i] + sum;
  }
}

// Of all but the first.
template <class T>
GYRE_HD constexpr T sum_of_others(const T (&s)[kPoseidon2Width]) {
  return (((s[1] + s[2]) + (s[3] + s[4])) + ((s[5] + s[6]) + (s[7] + s[8]))) +
         (((s[9] + s[10]) + (s[11] + s[12])) + ((s[13] + s[14]) + s[15]));
}

// Each element becomes the sum of all, plus itself times its entry of
// (-2, 1, 2, 1/2, 3, 4, -1/2, -3, -4, 1/2^8, 1/4, 1/8, 1/2^27, -1/2^8, -1/16, -1/2^27).
template <class T>
GYRE_HD constexpr void mix_partly(T (&s)[kPoseidon2Width]) {
  const T others = sum_of_others(s);
  const T sum = others + s[0];
  const T twice5 = s[5] + s[5];
  const T twice8 = s[8] + s[8];
  s[0] = others - s[0];
  s[1] = sum + s[1];
  s[2] = sum + (s[2] + s[2]);
  s[3] = sum + divide_by_power_of_two(s[3], 1);
  s[4] = sum + (s[4] + s[4] + s[4]);
  s[5] = sum + (twice5 + twice5);
  s[6] = sum - divide_by_power_of_two(s[6], 1);
  s[7] = sum - (s[7] + s[7] + s[7]);
  s[8] = sum - (twice8 + twice8);
  s[9] = sum + divide_by_power_of_two(s[9], 8);
  s[10] = sum + divide_by_power_of_two(s[10], 2);
  s[11] = sum + divide_by_power_of_two(s[11], 3);
  s[12] = sum + divide_by_power_of_two(s[12], 27);
  s[13] = sum - divide_by_power_of_two(s[13], 8);
  s[14] = sum - divide_by_power_of_two(s[14], 4);
  s[15] = sum - divide_by_power_of_two(s[15], 27);
}

GYRE_HD constexpr BabyBear diagonal_entry(size_t index) {
  BabyBear unit[kPoseidon2Width] = {};
  unit[index] = BabyBear::one();
  mix_partly(unit);
  return unit[index] - BabyBear::one();
}

template <class T>
GYRE_HD void partial_rounds(T (&state)[kPoseidon2Width]) {
  GYRE_KEEP_ROLLED
  for (const RoundConstant constant : kPartialRoundConstants<>) {
    state[0] = sbox(state[0], constant);
    mix_partly(state);
  }
}

// The loops stay rolled, so that the code fits the instruction cache.
template <class T>
GYRE_HD void poseidon2(T (&state)[kPoseidon2Width]) {
  mix_fully(state);
  GYRE_KEEP_ROLLED
  for (size_t round = 0; round < 8; ++round) {
    if (round == 4) partial_rounds(state);
    GYRE_UNROLL
    for (size_t i = 0; i < kPoseidon2Width; ++i) {
      state[i] = sbox(state[i], kFullRoundConstants<>[round * kPoseidon2Width + i]);
    }
    mix_fully(state);
  }
}

}  // namespace gyre
