// Sums along and across columns, and the pointwise operations on columns of QM31.

#include <algorithm>

#include "gyre/gpu/gpu_ops.hpp"
#include "gyre/kernels/pointwise.hpp"
#include "gyre/kernels/running_sum.hpp"
#include "gyre/kernels/sampling.hpp"

namespace gyre::gpu {

std::vector<QM31> GpuOps::sample(std::span<const SampleBatch> batches) {
  std::vector<const uint32_t*> all_columns;
  for (const SampleBatch& batch : batches) {
    all_columns.insert(all_columns.end(), batch.columns.begin(), batch.columns.end());
  }
  const Buffer<const uint32_t*> columns = queue_.send(all_columns);
  const Buffer<uint64_t> sums = queue_.send(std::vector<uint64_t>(4 * all_columns.size()));

  size_t first = 0;
  for (const SampleBatch& batch : batches) {
    const uint32_t log_rows = std::max(batch.domain.log_size, kernels::kLogRowsPerWeightThread);
    Matrix weights(pool_, 4, log_rows);
    queue_.launch_threads(kernels::kSampleWeights,
                          size_t{1} << (log_rows - kernels::kLogRowsPerWeightThread),
                          {batch.domain, BasisFactors::at(batch.point),
                           twiddles_.covering(batch.domain).inverse, weights.view()});

    // Chunks are as long as still gives every multiprocessor several blocks.
    const auto n_columns = static_cast<uint32_t>(batch.columns.size());
    const size_t n_groups =
        (n_columns + kernels::kColumnsInSumGroup - 1) / kernels::kColumnsInSumGroup;
    const uint32_t log_chunk = std::min(
        batch.domain.log_size, std::clamp(floor_log2((n_groups << log_rows) / 4096), 11U, 14U));
    queue_.launch_blocks(
        kernels::kWeightedSums, n_groups << (batch.domain.log_size - log_chunk),
        {columns.data() + first, n_columns, log_chunk, weights.view(), sums.data() + 4 * first});
    first += n_columns;
  }

  std::vector<QM31> samples(all_columns.size());
  const std::span<const uint64_t> totals = queue_.receive(sums.data(), sums.size());
  for (size_t i = 0; i < totals.size(); ++i) samples[i / 4][i % 4] = M31::reduce(totals[i]);
  return samples;
}

QM31 GpuOps::running_sum(MatrixView values) {
  constexpr uint32_t kLogLeastRunLength = 5;
  constexpr uint32_t kLogMostRuns = 15;
  const uint32_t log_runs =
      std::min(values.log_rows - std::min(values.log_rows, kLogLeastRunLength), kLogMostRuns);
  Matrix run_sums(pool_, 4, log_runs);
  const Buffer<QM31> total(pool_, 1);
  const kernels::RunningSumArgs args{values,
                                     {values.log_rows, log_runs},
                                     run_sums.view(),
                                     reinterpret_cast<uint32_t*>(total.data())};
  queue_.launch_threads(kernels::kSumRuns, size_t{4} << log_runs, args);
  queue_.launch_blocks(kernels::kScanRuns, 4, args);
  queue_.launch_threads(kernels::kFinishRuns, size_t{4} << log_runs, args);
  return queue_.receive(total.data(), 1)[0];
}

void GpuOps::add_lifted(ConstMatrixView shorter, MatrixView sum) {
  queue_.launch_threads(kernels::kAddLifted, sum.n_rows(), {shorter, sum});
}

void GpuOps::combine(std::span<const uint32_t* const> columns, std::span<const QM31> coefficients,
                     MatrixView out) {
  // The last four are filled up with zero times a column that is being read anyway.
  std::vector<kernels::CombinationTerms> terms((columns.size() + 3) / 4);
  for (size_t i = 0; i < 4 * terms.size(); ++i) {
    terms[i / 4].columns[i % 4] = columns[std::min(i, columns.size() - 1)];
    terms[i / 4].coefficients[i % 4] = i < columns.size() ? coefficients[i] : QM31{};
  }
  const Buffer<kernels::CombinationTerms> on_device = queue_.send(terms);
  queue_.launch_threads(kernels::kCombine, (out.n_rows() + 3) / 4,
                        {on_device.data(), terms.size(), out});
}

void GpuOps::sum_fractions(std::span<const QuotientFraction> fractions, Domain domain,
                           MatrixView out) {
  const Buffer<QuotientFraction> on_device = queue_.send(fractions);
  queue_.launch_threads(
      kernels::kSumFractions, (out.n_rows() + 3) / 4,
      {on_device.data(), fractions.size(), domain, twiddles_.covering(domain).forward, out});
}

void GpuOps::fold(ConstMatrixView values, bool from_circle, const QM31& alpha, MatrixView out) {
  const Twiddles twiddles = twiddles_.covering(fold_domain(values.log_rows, from_circle));
  queue_.launch_threads(kernels::kFold, out.n_rows(),
                        {values, from_circle, alpha, twiddles.inverse, out});
}

}  // namespace gyre::gpu
