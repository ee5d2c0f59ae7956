// Samples are sums weighted as in math/sampling.hpp. The weights of one tile of rows are made in
// the first-level cache, and serve every column.

#include "gyre/math/sampling.hpp"

#include <algorithm>

#include "gyre/cpu/cpu_ops.hpp"
#include "gyre/cpu/threads.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gyre/cpu/sampling.cpp"
#include <hwy/foreach_target.h>

#include "gyre/cpu/lanes_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace gyre::cpu::HWY_NAMESPACE {
namespace {

constexpr uint32_t kLogTileRows = 10;

// From the weights of the blocks of one layer, whose first is `node`, to those of their halves.
// It goes backwards so that it can work in place.
template <class L>
HWY_FLATTEN void split_weights(MatrixView weights, size_t n_blocks, uint32_t layer, size_t node,
                               const QM31& factor, const uint32_t* inverse_twiddles) {
  const ExtOf<L> factors = splat<L>(factor);
  for (size_t block = n_blocks; block > 0;) {
    block -= L::kCount;
    ExtOf<L> low = load_ext<L>(weights, block);
    ExtOf<L> high;
    split_weight(low, high, factors,
                 layer == 0 ? L::pair_twiddles(inverse_twiddles, node + block)
                            : L::block_twiddles(inverse_twiddles, node + block));
    for (size_t k = 0; k < 4; ++k) L::interleave(low[k].value, high[k].value);
    store_ext<L>(low, weights, 2 * block);
    store_ext<L>(high, weights, 2 * block + L::kCount);
  }
}

template <class L>
HWY_FLATTEN QM31 weighted_sum(const uint32_t* values, ConstMatrixView weights,
                              const uint32_t* upcoming) {
  constexpr size_t kTerms = L::kCount == 1 ? 2 : 4;
  typename L::Sum sums[4];
  for (size_t first = 0; first < weights.n_rows(); first += kTerms * L::kCount) {
    GYRE_UNROLL
    for (size_t term = 0; term < kTerms; ++term) {
      const size_t row = first + term * L::kCount;
      __builtin_prefetch(upcoming + row, 0, 2);
      const typename L::Element value{L::load(values + row)};
      GYRE_UNROLL
      for (size_t k = 0; k < 4; ++k) {
        sums[k].add(value, typename L::Element{L::load(weights.column(k) + row)});
      }
    }
    GYRE_UNROLL
    for (auto& sum : sums) sum.make_room();
  }
  return {{L::add_lanes(sums[0].total()), L::add_lanes(sums[1].total()),
           L::add_lanes(sums[2].total()), L::add_lanes(sums[3].total())}};
}

void sample_tile(const SampleBatch& batch, const BasisFactors& basis,
                 const uint32_t* inverse_twiddles, uint32_t first_row, QM31* sums) {
  constexpr size_t kStride = (size_t{1} << kLogTileRows) + 16;
  HWY_ALIGN uint32_t words[4 * kStride];
  const MatrixView weights{words, kStride, 4, std::min(kLogTileRows, batch.domain.log_size)};
  store_ext<Scalar>(
      block_weight(batch.domain, first_row, weights.log_rows, basis, inverse_twiddles), weights, 0);
  for (uint32_t layer = weights.log_rows; layer-- > 0;) {
    const size_t n_blocks = weights.n_rows() >> (layer + 1);
    const size_t node = batch.domain.node_of_row(first_row) >> (layer + 1);
    (n_blocks < Vector::kCount ? split_weights<Scalar>
                               : split_weights<Vector>)(weights, n_blocks, layer, node,
                                                        basis.factors[layer], inverse_twiddles);
  }
  const auto sum =
      weights.n_rows() < 4 * Vector::kCount ? weighted_sum<Scalar> : weighted_sum<Vector>;
  for (size_t i = 0; i < batch.columns.size(); ++i) {
    const uint32_t* upcoming = batch.columns[std::min(i + 1, batch.columns.size() - 1)];
    sums[i] = sums[i] + sum(batch.columns[i] + first_row, weights, upcoming + first_row);
  }
}

std::vector<QM31> sample_batch(const SampleBatch& batch, const uint32_t* inverse_twiddles) {
  const BasisFactors basis = BasisFactors::at(batch.point);
  const size_t n_tiles = std::max<size_t>(1, batch.domain.size() >> kLogTileRows);
  return parallel_sums<QM31>(n_tiles, batch.columns.size(),
                             [&](size_t tile, size_t /*worker*/, QM31* sums) {
                               sample_tile(batch, basis, inverse_twiddles,
                                           static_cast<uint32_t>(tile << kLogTileRows), sums);
                             });
}

}  // namespace
}  // namespace gyre::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gyre::cpu {

HWY_EXPORT(sample_batch);

std::vector<QM31> CpuOps::sample(std::span<const SampleBatch> batches) {
  std::vector<QM31> samples;
  for (const SampleBatch& batch : batches) {
    const std::vector<QM31> values =
        HWY_DYNAMIC_DISPATCH(sample_batch)(batch, twiddles_.covering(batch.domain).inverse);
    samples.insert(samples.end(), values.begin(), values.end());
  }
  return samples;
}

}  // namespace gyre::cpu
#endif
