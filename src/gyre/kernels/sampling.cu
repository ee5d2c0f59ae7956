#include "gyre/kernels/kernel.hpp"
#include "gyre/kernels/sampling.hpp"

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

GYRE_KERNEL(gyre_sampling_sums, kWeightedSums) {
  constexpr uint32_t kGroup = kColumnsInSumGroup;
  constexpr uint32_t kThreads = kWeightedSums.n_threads;
  const uint32_t n_groups = (args.n_columns + kGroup - 1) / kGroup;
  const uint32_t first_column = block_index() % n_groups * kGroup;
  const uint32_t first_row = block_index() / n_groups << args.log_chunk;

  // A short last group repeats a column, and drops its extra sums.
  const uint32_t* columns[kGroup];
  GYRE_UNROLL
  for (uint32_t c = 0; c < kGroup; ++c) {
    columns[c] = args.columns[first_column + c < args.n_columns ? first_column + c : first_column];
  }

  ProductSum sums[kGroup][4];
  for (uint32_t i = 4 * thread_index(); i < 1U << args.log_chunk; i += 4 * kThreads) {
    M31 weights[4][4];
    M31 values[kGroup][4];
    GYRE_UNROLL
    for (uint32_t c = 0; c < kGroup; ++c) load_words<4>(values[c], columns[c] + first_row + i);
    GYRE_UNROLL
    for (int k = 0; k < 4; ++k) load_words<4>(weights[k], args.weights.column(k) + first_row + i);
    GYRE_UNROLL
    for (uint32_t sum = 0; sum < 4 * kGroup; ++sum) {
      GYRE_UNROLL
      for (int row = 0; row < 4; ++row) {
        sums[sum / 4][sum % 4].add(values[sum / 4][row], weights[sum % 4][row]);
      }
      sums[sum / 4][sum % 4].make_room();
    }
  }

  uint32_t* shared = shared_words();
  GYRE_UNROLL
  for (uint32_t sum = 0; sum < 4 * kGroup; ++sum) {
    shared[sum * (kThreads + 1) + thread_index()] = sums[sum / 4][sum % 4].total().value;
  }
  sync_block();
  const uint32_t sum = thread_index();
  if (sum >= 4 * kGroup || first_column + sum / 4 >= args.n_columns) return;
  uint64_t total = 0;
  for (uint32_t i = 0; i < kThreads; ++i) total += shared[sum * (kThreads + 1) + i];
  atomic_add(args.sums + 4 * size_t{first_column} + sum, total);
}

}  // namespace gyre::kernels
