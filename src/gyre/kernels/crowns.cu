// Poseidon2 by a *crew* of four neighbouring threads, each of which holds a group of four elements.
// It is more work than one thread's permutation, but ends sooner. The whole warp must take part.

#include "gyre/kernels/crowns.hpp"
#include "gyre/kernels/kernel.hpp"
#include "gyre/math/poseidon2.hpp"

namespace gyre::kernels {
namespace {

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

}  // namespace

// A block's nodes are those of one residue modulo the number of blocks, and so are their children.
GYRE_KERNEL(gyre_crowns_hash, kHashCrown) {
  const uint32_t lane = thread_index() % 4;
  uint32_t* const words = args.heap.column(size_t{4} * (lane % 2));
  uint32_t n_parents = 1U << (args.log_nodes - 1);
  for (uint32_t n_crews = 1U << (args.n_levels - 1); n_crews > 0; n_crews /= 2, n_parents /= 2) {
    if (thread_index() / 32 * 8 < n_crews) {
      const uint32_t parent = block_index() + (thread_index() / 4 & (n_crews - 1)) * grid_size();
      const uint32_t child = (2 + lane / 2) * n_parents + parent;
      BabyBear group[4];
      GYRE_UNROLL
      for (size_t i = 0; i < 4; ++i) group[i] = {words[i * args.heap.stride + child]};
      poseidon2_in_crew(group);
      if (lane < 2 && thread_index() / 4 < n_crews) {
        GYRE_UNROLL
        for (size_t i = 0; i < 4; ++i) {
          words[i * args.heap.stride + n_parents + parent] = group[i].value;
        }
      }
    }
    sync_block();
  }
}

}  // namespace gyre::kernels
