#pragma once

// Adds up Quartic values across threads. Every thread of the warp or block must take part.

#include "gyre/kernels/kernel.hpp"
#include "gyre/math/quartic.hpp"

namespace gyre::kernels {

// Lane k < 4 gets the unreduced sum of coordinate k.
GYRE_DEVICE uint64_t warp_total(const Quartic& value) {
  uint64_t own = 0;
  GYRE_UNROLL
  for (uint32_t k = 0; k < 4; ++k) {
    const uint64_t sum =
        (uint64_t{warp_sum(value[k].value >> 16)} << 16) + warp_sum(value[k].value & 0xffff);
    if (thread_index() % 32 == k) own = sum;
  }
  return own;
}

GYRE_DEVICE void add_warp_total(const Quartic& value, uint64_t* total) {
  const uint64_t sum = warp_total(value);
  if (thread_index() % 32 < 4) atomic_add(total + thread_index() % 32, sum);
}

// Writes them to the block's own place in `totals`. It takes 16 · Count shared bytes for each warp.
template <uint32_t Count>
GYRE_DEVICE void write_block_totals(const Quartic (&values)[Count], BabyBear* totals) {
  constexpr uint32_t kWords = 4 * Count;
  GYRE_UNROLL
  for (uint32_t i = 0; i < Count; ++i) {
    const BabyBear sum = BabyBear::reduce(warp_total(values[i]));
    const uint32_t lane = thread_index() % 32;
    if (lane < 4) shared_words()[thread_index() / 32 * kWords + 4 * i + lane] = sum.value;
  }
  sync_block();
  if (thread_index() >= kWords) return;
  BabyBear sum{0};
  for (uint32_t warp = 0; warp < block_size() / 32; ++warp) {
    sum = sum + BabyBear{shared_words()[warp * kWords + thread_index()]};
  }
  totals[block_index() * kWords + thread_index()] = sum;
}

}  // namespace gyre::kernels
