#pragma once

// Poseidon2 for GPUs that are fast at doubles. A product with 64 bits holds a multiprocessor up for
// four cycles, and Montgomery's reduction takes two of them. Here a double gives the quotient by p,
// so the remainder needs only low words, and sums are not reduced at all.

#include "gyre/kernels/kernel.hpp"
#include "gyre/math/poseidon2.hpp"

namespace gyre::kernels {

// An integer below 2^50 that stands for its residue. Its bits are those of a subnormal double, so
// it takes no conversion and adds exactly. One below 1.02p is *small*.
struct Unreduced {
  double subnormal;

  GYRE_HD static constexpr Unreduced from(uint64_t x) {
    return {static_cast<double>(x) * 0x1p-1074};
  }
};

GYRE_HD Unreduced operator+(Unreduced a, Unreduced b) { return {a.subnormal + b.subnormal}; }

// The result may be negative, and is then only fit for more sums.
GYRE_HD Unreduced add_multiple(Unreduced a, Unreduced b, double factor) {
  return {__builtin_fma(b.subnormal, factor, a.subnormal)};
}

GYRE_HD Unreduced add_twice(Unreduced a, Unreduced b) { return add_multiple(a, b, 2); }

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

GYRE_DEVICE double quotient_of(Unreduced a, Factor b) {
  return scale_subnormal(a.subnormal, b.over_modulus);
}

// A small residue of a·b, which must be below 5100p², plus a small `c`.
GYRE_DEVICE uint32_t multiply(Unreduced a, Factor b, uint32_t c = 0) {
  return multiply_add_low(low_word(quotient_of(a, b)), 0 - BabyBear::kModulus,
                          multiply_add_low(low_word(a.subnormal), b.low, c));
}

// The same for a product below 2^32·p. Taking its quotient's high word saves clearing another.
GYRE_DEVICE Unreduced multiply_words(Unreduced a, Factor b, uint32_t c = 0) {
  return {of_words(high_word(quotient_of(a, b)), multiply(a, b, c))};
}

GYRE_DEVICE Unreduced reduce(Unreduced x, uint32_t c = 0) {
  return multiply_words(x, Factor::from(1U), c);
}

// A small x⁷, plus a small `c`. `mix_fully` multiplies that by at most 35, and x may be as large.
GYRE_DEVICE Unreduced seventh_power(Unreduced x, uint32_t c) {
  const Factor second = Factor::from(multiply(x, Factor::from(x)));
  return multiply_words(multiply_words(widen(multiply(x, second)), second), second, c);
}

// The entry of `mix_partly`'s diagonal if it is a small integer, and otherwise 0.
GYRE_HD constexpr double whole_entry(size_t index) {
  constexpr double kEntries[kPoseidon2Width] = {-2, 1, 2, 0, 3, 4, 0, -3, -4};
  return kEntries[index];
}

// A multiple of p that makes any of those elements positive: see `partial_rounds`.
inline constexpr uint64_t kLift = uint64_t{BabyBear::kModulus} << 16;

struct DoublesConstants {
  // A product adds a constant for nothing, so each round's constants are added ahead of the
  // `mix_fully` before it.
  uint32_t before_mix[9][kPoseidon2Width];
  // For the first element, after each partial round. They exceed twice a small number.
  Unreduced after_partial[kPartialRounds];
  Unreduced after_all_partial[kPoseidon2Width];
  Factor diagonal[kPoseidon2Width];
};

// The inverse of `mix_fully`.
GYRE_HD constexpr void unmix_fully(const uint32_t* mixed, uint32_t* integers) {
  constexpr BabyBear kCirculant[] = {-BabyBear::from(4), BabyBear::from(3), -BabyBear::from(11),
                                     BabyBear::from(17)};
  constexpr BabyBear kScale = inverse(BabyBear::from(35 * 5));
  for (size_t i = 0; i < kPoseidon2Width; ++i) {
    BabyBear sum{};
    for (size_t k = 0; k < kPoseidon2Width; ++k) {
      sum = sum + BabyBear::from(mixed[k]) * kCirculant[(k - i) % 4] *
                      (i / 4 == k / 4 ? BabyBear::from(4) : -BabyBear::one());
    }
    integers[i] = (sum * kScale).integer();
  }
}

// It must be first in its module's constant memory, where the compiler chooses the order. At an
// offset of 64 bytes, an H200 takes 23% longer over WHIR's trees. A test checks the place. If a
// new table takes it, give that table's kernels a module of their own.
GYRE_UNFOLDED_TABLE DoublesConstants kDoublesConstants = [] {
  const auto full = [](size_t round) {
    return kFullRoundConstants<uint32_t> + round * kPoseidon2Width;
  };
  const uint32_t first_partial[kPoseidon2Width] = {kPartialRoundConstants<uint32_t>[0]};
  DoublesConstants constants{};
  for (size_t round = 0; round < 8; ++round) {
    unmix_fully(round == 4 ? first_partial : full(round), constants.before_mix[round]);
  }
  for (size_t next = 1; next <= kPartialRounds; ++next) {
    constants.after_partial[next - 1] = Unreduced::from(
        uint64_t{3} * BabyBear::kModulus +
        (next < kPartialRounds ? kPartialRoundConstants<uint32_t>[next] : *full(4)));
  }
  for (size_t i = 1; i < kPoseidon2Width; ++i) {
    constants.after_all_partial[i] = Unreduced::from(full(4)[i] + (whole_entry(i) < 0 ? kLift : 0));
    constants.diagonal[i] = Factor::from(diagonal_entry(i).integer());
  }
  return constants;
}();

// Elements with a whole entry grow for up to seven rounds, to less than 2^15·p on either side of 0.
GYRE_DEVICE void partial_rounds(Unreduced (&state)[kPoseidon2Width]) {
  constexpr Unreduced kLifted = Unreduced::from(kLift);
  GYRE_UNROLL
  for (size_t i = 1; i < kPoseidon2Width; ++i) state[i] = reduce(state[i]);
  state[1] = state[1] + kLifted;  // Its entry is 1, so this keeps every round's sum positive.
  GYRE_KEEP_ROLLED
  for (uint32_t round = 0; round < kPartialRounds; ++round) {
    const Unreduced boxed = seventh_power(state[0], 0);
    const Unreduced sum = reduce(sum_of_others(state) + boxed);
    state[0] = add_multiple(sum + kDoublesConstants.after_partial[round], boxed, whole_entry(0));
    GYRE_UNROLL
    for (size_t i = 1; i < kPoseidon2Width; ++i) {
      if (whole_entry(i) != 0) {
        state[i] = add_multiple(sum, state[i], whole_entry(i));
      } else {
        // In a loop, it is the element's own high word that stays in its register.
        state[i] = {
            of_words(high_word(state[i].subnormal),
                     multiply(state[i], kDoublesConstants.diagonal[i], low_word(sum.subnormal)))};
      }
    }
    if (round != kPartialRounds / 2) continue;
    GYRE_UNROLL
    for (size_t i = 2; i < kPoseidon2Width; ++i) {
      if (whole_entry(i) != 0)
        state[i] = reduce(whole_entry(i) < 0 ? state[i] + kLifted : state[i]);
    }
  }
  GYRE_UNROLL
  for (size_t i = 1; i < kPoseidon2Width; ++i) {
    state[i] = state[i] + kDoublesConstants.after_all_partial[i];
    if (whole_entry(i) != 0) state[i] = reduce(state[i]);
  }
}

// Before each permutation, every element is either assigned or kept.
GYRE_DEVICE void assign(Unreduced (&state)[kPoseidon2Width], size_t index, BabyBear value) {
  constexpr Factor kOverRadix = Factor::from(BabyBear{1}.integer());
  state[index] =
      multiply_words(widen(value.value), kOverRadix, kDoublesConstants.before_mix[0][index]);
}

GYRE_DEVICE void keep(Unreduced (&state)[kPoseidon2Width], size_t index) {
  state[index] = reduce(state[index], kDoublesConstants.before_mix[0][index]);
}

GYRE_DEVICE BabyBear element_of(Unreduced x) {
  return BabyBear::reduce_once(multiply(x, Factor::from(BabyBear::kRadix)));
}

// It leaves elements below 36p.
GYRE_DEVICE void poseidon2(Unreduced (&state)[kPoseidon2Width]) {
  mix_fully(state);
  GYRE_KEEP_ROLLED
  for (uint32_t round = 0; round < 8; ++round) {
    if (round == 4) partial_rounds(state);
    GYRE_UNROLL
    for (size_t i = 0; i < kPoseidon2Width; ++i) {
      state[i] = seventh_power(state[i], kDoublesConstants.before_mix[round + 1][i]);
    }
    mix_fully(state);
  }
}

}  // namespace gyre::kernels
