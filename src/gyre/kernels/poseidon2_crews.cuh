#pragma once

// Poseidon2 by a *crew* of four neighbouring threads, each of which holds a group of four elements.
// It is more work than one thread's permutation, but ends sooner. The whole warp must take part.

#include "gyre/kernels/kernel.hpp"
#include "gyre/math/poseidon2.hpp"

namespace gyre::kernels {

struct CrewDiagonal {
  BabyBear entries[kPoseidon2Width]{};

  GYRE_HD constexpr CrewDiagonal() {
    for (size_t i = 0; i < kPoseidon2Width; ++i) entries[i] = diagonal_entry(i);
  }
};

GYRE_TABLE CrewDiagonal kCrewDiagonal;

GYRE_DEVICE BabyBear sum_over_crew(BabyBear term) {
  const BabyBear pair = term + BabyBear{swap_in_warp(term.value, 1)};
  return pair + BabyBear{swap_in_warp(pair.value, 2)};
}

GYRE_DEVICE void mix_fully_in_crew(BabyBear (&group)[4]) {
  mix_group(group[0], group[1], group[2], group[3]);
  GYRE_UNROLL
  for (BabyBear& element : group) element = element + sum_over_crew(element);
}

GYRE_DEVICE void partial_rounds_in_crew(BabyBear (&group)[4], uint32_t first) {
  GYRE_KEEP_ROLLED
  for (const RoundConstant constant : kPartialRoundConstants<>) {
    const BabyBear boxed = sbox(group[0], constant);
    group[0] = first == 0 ? boxed : group[0];
    const BabyBear sum = sum_over_crew(group[0] + (group[1] + group[2] + group[3]));
    GYRE_UNROLL
    for (uint32_t i = 0; i < 4; ++i) group[i] = sum + group[i] * kCrewDiagonal.entries[first + i];
  }
}

GYRE_DEVICE void poseidon2_in_crew(BabyBear (&group)[4]) {
  const uint32_t first = 4 * (thread_index() % 4);
  mix_fully_in_crew(group);
  GYRE_KEEP_ROLLED
  for (uint32_t round = 0; round < 8; ++round) {
    if (round == 4) partial_rounds_in_crew(group, first);
    GYRE_UNROLL
    for (uint32_t i = 0; i < 4; ++i) {
      group[i] = sbox(group[i], kFullRoundConstants<>[round * kPoseidon2Width + first + i]);
    }
    mix_fully_in_crew(group);
  }
}

}  // namespace gyre::kernels
