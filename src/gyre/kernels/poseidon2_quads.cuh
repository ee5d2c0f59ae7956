#pragma once

// Poseidon2 by a *quad* of four neighbouring threads, each of which holds a group of four elements.
// It is more work than one thread's permutation, but ends sooner. The whole warp must take part.

#include "gyre/kernels/kernel.hpp"
#include "gyre/math/poseidon2.hpp"

namespace gyre::kernels {

struct QuadDiagonal {
  BabyBear entries[kPoseidon2Width]{};

  GYRE_HD constexpr QuadDiagonal() {
    for (size_t i = 0; i < kPoseidon2Width; ++i) entries[i] = diagonal_entry(i);
  }
};

GYRE_TABLE QuadDiagonal kQuadDiagonal;

GYRE_DEVICE BabyBear sum_over_quad(BabyBear term) {
  const BabyBear pair = term + BabyBear{swap_in_warp(term.value, 1)};
  return pair + BabyBear{swap_in_warp(pair.value, 2)};
}

GYRE_DEVICE void mix_fully_in_quad(BabyBear (&group)[4]) {
  mix_group(group[0], group[1], group[2], group[3]);
  GYRE_UNROLL
  for (BabyBear& element : group) element = element + sum_over_quad(element);
}

GYRE_DEVICE void partial_rounds_in_quad(BabyBear (&group)[4], uint32_t first) {
  GYRE_KEEP_ROLLED
  for (const RoundConstant constant : kPartialRoundConstants<>) {
    const BabyBear boxed = sbox(group[0], constant);
    group[0] = first == 0 ? boxed : group[0];
    const BabyBear sum = sum_over_quad(group[0] + (group[1] + group[2] + group[3]));
    GYRE_UNROLL
    for (uint32_t i = 0; i < 4; ++i) group[i] = sum + group[i] * kQuadDiagonal.entries[first + i];
  }
}

GYRE_DEVICE void poseidon2_in_quad(BabyBear (&group)[4]) {
  const uint32_t first = 4 * (thread_index() % 4);
  mix_fully_in_quad(group);
  GYRE_KEEP_ROLLED
  for (uint32_t round = 0; round < 8; ++round) {
    if (round == 4) partial_rounds_in_quad(group, first);
    GYRE_UNROLL
    for (uint32_t i = 0; i < 4; ++i) {
      group[i] = sbox(group[i], kFullRoundConstants<>[round * kPoseidon2Width + first + i]);
    }
    mix_fully_in_quad(group);
  }
}

}  // namespace gyre::kernels
