#pragma once

// The kernel that sums a *bundle* of compiled tapes over the same rows, but for the tapes' own
// arithmetic, which gpu/jit generates. One tape alone seldom fills the device.

#include "gyre/kernels/totals.hpp"
#include "gyre/math/sumcheck.hpp"

namespace gyre::kernels {

inline constexpr size_t kMostBundledTapes = 16;

struct TapeConstants {
  const uint32_t* uniforms;
  const Multiplier* output_weights;
};

// The rows have the form kAtPoints. Each tape takes `n_blocks` blocks, in which a warp takes
// 32 · n_turns rows at one point.
struct SumFrame {
  RowSum rows;
  uint32_t n_turns;
  uint32_t n_blocks;
  uint64_t* totals;
  TapeConstants tapes[kMostBundledTapes];
};

GYRE_DEVICE Quartic output_weight(const Multiplier* weights, uint32_t output) {
  Quartic weight;
  load_words<4>(weight.coordinates, &weights[output].plain[0].value);
  return weight;
}

// Each `Evaluate` gives a tape's weighted outputs on the row whose first input is at an address.
template <auto... Evaluate>
GYRE_DEVICE void sum_compiled(const SumFrame& frame) {
  const RowSum& rows = frame.rows;
  const uint32_t tape = block_index() / frame.n_blocks;
  const TapeConstants constants = frame.tapes[tape];
  const uint32_t warp = (block_index() % frame.n_blocks * block_size() + thread_index()) / 32;
  const uint32_t point = warp % rows.n_points;
  const size_t first = size_t{warp / rows.n_points} * 32 * frame.n_turns + thread_index() % 32;
  const size_t wanted = first + size_t{32} * frame.n_turns;
  const size_t end = wanted < rows.row_weights.size ? wanted : rows.row_weights.size;
  const auto stride = static_cast<uint32_t>(rows.column_stride);
  Quartic total{};
  GYRE_KEEP_ROLLED
  for (size_t row = first; row < end; row += 32) {
    const uint32_t* cells = rows.inputs + point * rows.step + row;
    Quartic value{};
    uint32_t index = 0;
    ((value = index++ == tape ? Evaluate(cells, stride, constants) : value), ...);
    total += value * rows.row_weights.at(row);
  }
  add_warp_total(total, frame.totals + 4 * size_t{rows.first_total + point});
}

}  // namespace gyre::kernels
