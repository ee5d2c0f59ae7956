#pragma once

// The kernel that sums a compiled tape over rows, but for the tape's own arithmetic, which gpu/jit
// generates.

#include "gyre/kernels/totals.hpp"
#include "gyre/math/sumcheck.hpp"

namespace gyre::kernels {

// The arguments of a compiled sum, whose rows have the form kAtPoints. A warp takes 32 · n_turns
// rows at one point.
struct SumFrame {
  RowSum rows;
  uint32_t n_turns;
  uint64_t* totals;
};

GYRE_DEVICE Quartic output_weight(const Multiplier* weights, uint32_t output) {
  Quartic weight;
  load_words<4>(weight.coordinates, &weights[output].plain[0].value);
  return weight;
}

// `Evaluate` gives the weighted outputs of the row whose first input is at an address.
template <auto Evaluate>
GYRE_DEVICE void sum_compiled(const SumFrame& frame) {
  const RowSum& rows = frame.rows;
  const auto warp = static_cast<uint32_t>(global_index() / 32);
  const uint32_t point = warp % rows.n_points;
  const size_t first = size_t{warp / rows.n_points} * 32 * frame.n_turns + thread_index() % 32;
  const size_t wanted = first + size_t{32} * frame.n_turns;
  const size_t end = wanted < rows.row_weights.size ? wanted : rows.row_weights.size;
  Quartic total{};
  GYRE_KEEP_ROLLED
  for (size_t row = first; row < end; row += 32) {
    total += Evaluate(rows.inputs + point * rows.step + row, rows.column_stride, rows.uniforms,
                      rows.output_weights) *
             rows.row_weights.at(row);
  }
  add_warp_total(total, frame.totals + 4 * size_t{rows.first_total + point});
}

}  // namespace gyre::kernels
