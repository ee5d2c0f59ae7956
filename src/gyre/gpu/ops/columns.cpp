// Sums along and across columns, and the pointwise operations on columns of QM31.

#include <algorithm>

#include "gyre/gpu/gpu_ops.hpp"
#include "gyre/gpu/ops/queue.hpp"
#include "gyre/kernels/columns.hpp"
#include "gyre/kernels/masks.hpp"
#include "gyre/kernels/pointwise.hpp"

namespace gyre::gpu {
namespace {

using WeightedSums = JobBuilder<kernels::WeightedSumJob>;

// Chunks are as long as still gives every multiprocessor several blocks.
void add_weighted_sum(WeightedSums& jobs, size_t first_column, size_t n_columns,
                      ConstMatrixView weights) {
  const size_t n_groups = divide_up(n_columns, kernels::kColumnsInSumGroup);
  const uint32_t log_chunk = std::min(
      weights.log_rows, std::clamp(floor_log2((n_groups << weights.log_rows) / 4096), 11U, 14U));
  jobs.add({first_column, static_cast<uint32_t>(n_columns), log_chunk, weights},
           n_groups << (weights.log_rows - log_chunk));
}

}  // namespace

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
    WeightedSums job;
    add_weighted_sum(job, first, batch.columns.size(),
                     weights.view().block(batch.domain.log_size, 0));
    const auto list = queue_.send(job.jobs());
    queue_.launch_blocks(kernels::kWeightedSumsM31, job.n_tasks(),
                         {job.list(list.data()), columns.data(), sums.data()});
    first += batch.columns.size();
  }
  return queue_.receive_reduced<QM31>(sums.data(), all_columns.size());
}

std::vector<Quartic> GpuOps::dot_columns(std::span<const ColumnDot> dots) {
  WeightedSums jobs;
  std::vector<const uint32_t*> all_columns;
  for (const auto& [columns, weights] : dots) {
    add_weighted_sum(jobs, all_columns.size(), columns.n_columns,
                     weights.as_matrix(0, columns.log_rows));
    for (size_t i = 0; i < columns.n_columns; ++i) all_columns.push_back(columns.column(i));
  }
  const auto [parcel, list, columns, sums] =
      queue_.send_together(jobs.jobs(), all_columns, std::vector<uint64_t>(4 * all_columns.size()));
  queue_.launch_blocks(kernels::kWeightedSumsBabyBear, jobs.n_tasks(),
                       {jobs.list(list), columns, sums});
  return queue_.receive_reduced<Quartic>(sums, all_columns.size());
}

QM31 GpuOps::running_sum(MatrixView values) {
  constexpr uint32_t kLogLeastRunLength = 5;
  constexpr uint32_t kLogMostRuns = 15;
  const uint32_t log_runs =
      std::min(values.log_rows - std::min(values.log_rows, kLogLeastRunLength), kLogMostRuns);
  Matrix run_sums(pool_, 4, log_runs);
  const Buffer<QM31> total = queue_.send(std::vector<QM31>(1));
  const kernels::RunningSumArgs args{values,
                                     {values.log_rows, log_runs},
                                     run_sums.view(),
                                     reinterpret_cast<uint32_t*>(total.data())};
  queue_.launch_threads(kernels::kSumRuns, size_t{values.n_columns} << log_runs, args);
  queue_.launch_blocks(kernels::kScanRuns, values.n_columns, args);
  queue_.launch_threads(kernels::kFinishRuns, size_t{values.n_columns} << log_runs, args);
  return queue_.receive(total.data(), 1)[0];
}

void GpuOps::mask(const MaskJob& job, MatrixView coefficients) {
  const kernels::MaskArgs args{job, coefficients};
  queue_.launch_threads(kernels::kMask, coefficients.n_columns * args.n_quads(), args);
}

void GpuOps::add_lifted(ConstMatrixView shorter, MatrixView sum) {
  queue_.launch_threads(kernels::kAddLifted, sum.n_rows(), {shorter, sum});
}

void GpuOps::combine(Field field, std::span<const Combination> combinations) {
  const auto& kernel = field == Field::kM31 ? kernels::kCombineM31 : kernels::kCombineBabyBear;
  JobBuilder<kernels::CombineJob> jobs;
  std::vector<kernels::CombinationTerms> terms;
  // A thread goes through all of a job's columns, so the widest start first.
  std::vector<Combination> ordered(combinations.begin(), combinations.end());
  std::ranges::stable_sort(ordered, std::greater(),
                           [](const Combination& job) { return job.columns.size(); });
  for (const auto& [columns, coefficients, out] : ordered) {
    const size_t n_terms = divide_up(columns.size(), 4);
    jobs.add({terms.size(), n_terms, out}, divide_up(out.n_rows(), size_t{4} * kernel.n_threads));
    // The last four are filled up with zero times a column that is being read anyway.
    for (size_t i = 0; i < 4 * n_terms; ++i) {
      if (i % 4 == 0) terms.emplace_back();
      terms.back().columns[i % 4] = columns[std::min(i, columns.size() - 1)];
      if (i < columns.size())
        std::copy_n(&coefficients[4 * i], 4, terms.back().coefficients[i % 4]);
    }
  }
  const auto [parcel, list, terms_copy] = queue_.send_together(jobs.jobs(), terms);
  queue_.launch_blocks(kernel, jobs.n_tasks(), {jobs.list(list), terms_copy});
}

void GpuOps::sum_fractions(std::span<const QuotientFraction> fractions, Domain domain,
                           MatrixView out) {
  const Buffer<QuotientFraction> on_device = queue_.send(fractions);
  queue_.launch_threads(
      kernels::kSumFractions, (out.n_rows() + 3) / 4,
      {on_device.data(), fractions.size(), domain, twiddles_.covering(domain).forward, out});
}

void GpuOps::fold(ConstMatrixView values, uint32_t node, bool from_circle, const QM31& alpha,
                  MatrixView out) {
  const Twiddles twiddles = twiddles_.covering(fold_domain(values.log_rows, node, from_circle));
  queue_.launch_threads(kernels::kFold, out.n_rows(),
                        {values, node, from_circle, alpha, twiddles.inverse, out});
}

}  // namespace gyre::gpu
