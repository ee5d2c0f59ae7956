#include "gyre/kernels/columns.hpp"
#include "gyre/kernels/kernel.hpp"

namespace gyre::kernels {

GYRE_KERNEL(gyre_sampling_weights, kSampleWeights) {
  constexpr uint32_t kLogRows = kLogRowsPerWeightThread;
  constexpr uint32_t kRows = 1U << kLogRows;
  const auto first = static_cast<uint32_t>(global_index() << kLogRows);
  if (first >= args.domain.size()) return;
  const uint32_t n_layers = args.domain.log_size < kLogRows ? args.domain.log_size : kLogRows;

  QM31 weights[kRows] = {
      block_weight(args.domain, first, n_layers, args.basis, args.inverse_twiddles)};
  GYRE_UNROLL
  for (uint32_t turn = 0; turn < kLogRows; ++turn) {
    const uint32_t layer = kLogRows - 1 - turn;
    GYRE_UNROLL
    for (uint32_t i = 0; i < kRows; i += 2U << layer) {
      if (layer >= n_layers || i >= 1U << n_layers) continue;
      const uint32_t node = args.domain.node_of_row(first + i) >> (layer + 1);
      split_weight(weights[i], weights[i + (1U << layer)], args.basis.factors[layer],
                   layer_twiddle(args.inverse_twiddles, layer, node));
    }
  }
  GYRE_UNROLL
  for (int k = 0; k < 4; ++k) {
    M31 coordinates[kRows];
    GYRE_UNROLL
    for (uint32_t i = 0; i < kRows; ++i) coordinates[i] = weights[i][k];
    store_words<kRows>(coordinates, args.out.column(k) + first);
  }
}

}  // namespace gyre::kernels
