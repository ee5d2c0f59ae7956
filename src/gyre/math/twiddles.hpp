#pragma once

// The circle FFT splits a block of stored rows into halves with one twiddle. For a block of four or
// more rows that is an x coordinate, and the table holds it at the block's node (see Domain). For a
// pair of rows it is their y coordinate, which symmetry gives from the same table.
//
// Entries are doubled, for `multiply_by_doubled`. The inverse table has the same layout.

#include "gyre/math/circle.hpp"

namespace gyre {

// Entry 0 is no node. Holding entry 1 there lets `pair_twiddle` serve the domain of four points.
GYRE_HD M31 block_twiddle(uint32_t node) { return point_of_node(4 * (node == 0 ? 1 : node)).x; }

// How many entries a domain's FFT reads, with room for vector loads.
GYRE_HD constexpr size_t twiddle_count(Domain domain) {
  return size_t{1} << floor_log2(domain.node_of_row(0) / 2 | 64);
}

GYRE_HD constexpr uint32_t negate_doubled(uint32_t doubled) { return doubled ^ 0xfffffffeU; }

// Four neighbouring pairs have the twiddles y, -y, -x, x, where their two blocks have x and y.
GYRE_HD uint32_t pair_twiddle(const uint32_t* table, uint32_t node) {
  if (node == 1) return negate_doubled(2);  // The domain of two points starts at (0, -1).
  const uint32_t entry = table[(node >> 1) ^ 1];
  return ((node ^ node >> 1) & 1) != 0 ? negate_doubled(entry) : entry;
}

// The twiddle of a block of 2^(layer + 1) rows.
GYRE_HD uint32_t layer_twiddle(const uint32_t* table, uint32_t layer, uint32_t node) {
  return layer == 0 ? pair_twiddle(table, node) : table[node];
}

// As `point_of_node`, from the forward table, in a canonical domain of at least four points.
GYRE_HD CirclePoint<M31> tabulated_point(const uint32_t* table, uint32_t node) {
  const uint32_t x = table[node >> 2];
  const uint32_t y = pair_twiddle(table, node >> 1);
  return {M31{((node & 2) != 0 ? negate_doubled(x) : x) / 2},
          M31{((node & 1) != 0 ? negate_doubled(y) : y) / 2}};
}

template <class T, class Doubled>
GYRE_HD void butterfly(T& a, T& b, const Doubled& twiddle) {
  const T product = multiply_by_doubled(b, twiddle);
  b = a - product;
  a = a + product;
}

// Over BabyBear the same butterflies take coefficients to values on a subgroup, in bit-reversed
// order. Every layer is alike, and the whole column is node 0, so a node is a block's index.
GYRE_HD BabyBear subgroup_twiddle(uint32_t node) {
  constexpr BabyBear kRoot = root_of_unity(BabyBear::kTwoAdicity);
  return power(kRoot, reverse_bits(node, BabyBear::kTwoAdicity - 1));
}

GYRE_HD void butterfly(BabyBear& a, BabyBear& b, uint32_t twiddle) {
  const BabyBear product = b * BabyBear{twiddle};
  b = a - product;
  a = a + product;
}

// Undoes `butterfly` up to a factor of two, given the inverse twiddle.
template <class T, class Doubled>
GYRE_HD void inverse_butterfly(T& a, T& b, const Doubled& inverse_twiddle) {
  const T difference = a - b;
  a = a + b;
  b = multiply_by_doubled(difference, inverse_twiddle);
}

// The domain whose twiddles fold a block of 2^log_size values. Those of pair i are at node
// node·2^(log_size-1) + i.
GYRE_HD constexpr Domain fold_domain(uint32_t log_size, uint32_t node, bool from_circle) {
  return {from_circle ? log_size : log_size + 1, node};
}

// One FRI fold of a pair of values. Like Stwo's, it does not halve.
template <class T, class Doubled>
GYRE_HD Qm31Of<T> fold_pair(Qm31Of<T> even, Qm31Of<T> odd, const Doubled& inverse_twiddle,
                            const Qm31Of<T>& alpha) {
  GYRE_UNROLL
  for (int k = 0; k < 4; ++k) inverse_butterfly(even[k], odd[k], inverse_twiddle);
  return even + odd * alpha;
}

}  // namespace gyre
