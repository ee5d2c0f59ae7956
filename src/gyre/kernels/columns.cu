#include "gyre/kernels/columns.hpp"
#include "gyre/kernels/kernel.hpp"
#include "gyre/math/field.hpp"

namespace gyre::kernels {
namespace {

// A column of fewer than four rows is padded with zeros.
template <bool IsShort, class F>
GYRE_DEVICE void load_rows(F (&to)[4], const uint32_t* from, size_t n_rows) {
  if constexpr (IsShort) {
    GYRE_UNROLL
    for (size_t i = 0; i < 4; ++i) to[i].value = i < n_rows ? from[i] : 0;
  } else {
    load_words<4>(to, from);
  }
}

template <class F, bool IsShort>
GYRE_DEVICE void combine_rows(const CombinationTerms* all_terms, size_t n_terms, MatrixView out,
                              size_t first) {
  typename F::Sum sums[4][4];  // By coordinate and row.
  for (size_t index = 0; index < n_terms; ++index) {
    const CombinationTerms terms = all_terms[index];
    F values[4][4];  // By term and row.
    GYRE_UNROLL
    for (int i = 0; i < 4; ++i)
      load_rows<IsShort>(values[i], terms.columns[i] + first, out.n_rows());
    GYRE_UNROLL
    for (int sum = 0; sum < 16; ++sum) {
      GYRE_UNROLL
      for (int i = 0; i < 4; ++i) {
        sums[sum / 4][sum % 4].add(values[i][sum % 4], F{terms.coefficients[i][sum / 4]});
      }
      sums[sum / 4][sum % 4].make_room();
    }
  }
  GYRE_UNROLL
  for (int k = 0; k < 4; ++k) {
    const F totals[4] = {sums[k][0].total(), sums[k][1].total(), sums[k][2].total(),
                         sums[k][3].total()};
    if constexpr (IsShort) {
      out.column(k)[0] = totals[0].value;
      if (out.n_rows() > 1) out.column(k)[1] = totals[1].value;
    } else {
      store_words<4>(totals, out.column(k) + first);
    }
  }
}

template <class F>
GYRE_DEVICE void combine(const CombineArgs& args) {
  const Listed<CombineJob>& listed = args.jobs.find(block_index());
  const CombineJob job = listed.job;
  const size_t first = 4 * (global_index() - listed.first_task * block_size());
  if (first >= job.out.n_rows()) return;
  const CombinationTerms* terms = args.terms + job.first_terms;
  if (job.out.log_rows < 2) return combine_rows<F, true>(terms, job.n_terms, job.out, first);
  combine_rows<F, false>(terms, job.n_terms, job.out, first);
}

constexpr uint32_t kGroup = kColumnsInSumGroup;
constexpr uint32_t kSumThreads = kWeightedSumsM31.n_threads;

template <class F, bool IsShort>
GYRE_DEVICE void add_rows(const uint32_t* const (&columns)[kGroup], const WeightedSumJob& job,
                          size_t row, typename F::Sum (&sums)[kGroup][4]) {
  F weights[4][4];
  F values[kGroup][4];
  const size_t n_rows = size_t{1} << job.log_chunk;
  GYRE_UNROLL
  for (uint32_t c = 0; c < kGroup; ++c) load_rows<IsShort>(values[c], columns[c] + row, n_rows);
  GYRE_UNROLL
  for (int k = 0; k < 4; ++k) load_rows<IsShort>(weights[k], job.weights.column(k) + row, n_rows);
  GYRE_UNROLL
  for (uint32_t sum = 0; sum < 4 * kGroup; ++sum) {
    GYRE_UNROLL
    for (int i = 0; i < 4; ++i) sums[sum / 4][sum % 4].add(values[sum / 4][i], weights[sum % 4][i]);
    sums[sum / 4][sum % 4].make_room();
  }
}

template <class F>
GYRE_DEVICE void weighted_sums(const WeightedSumArgs& args) {
  const Listed<WeightedSumJob>& listed = args.jobs.find(block_index());
  const WeightedSumJob job = listed.job;
  const auto task = static_cast<uint32_t>(block_index() - listed.first_task);
  const uint32_t n_groups = (job.n_columns + kGroup - 1) / kGroup;
  const uint32_t first_column = task % n_groups * kGroup;
  const size_t first_row = size_t{task / n_groups} << job.log_chunk;

  // A short last group repeats a column, and drops its extra sums.
  const uint32_t* columns[kGroup];
  GYRE_UNROLL
  for (uint32_t c = 0; c < kGroup; ++c) {
    columns[c] =
        args.columns[job.first_column + first_column + (first_column + c < job.n_columns ? c : 0)];
  }

  typename F::Sum sums[kGroup][4];
  if (job.log_chunk < 2) {
    if (thread_index() == 0) add_rows<F, true>(columns, job, 0, sums);
  } else {
    for (uint32_t i = 4 * thread_index(); i < 1U << job.log_chunk; i += 4 * kSumThreads) {
      add_rows<F, false>(columns, job, first_row + i, sums);
    }
  }

  uint32_t* shared = shared_words();
  GYRE_UNROLL
  for (uint32_t sum = 0; sum < 4 * kGroup; ++sum) {
    shared[sum * (kSumThreads + 1) + thread_index()] = sums[sum / 4][sum % 4].total().value;
  }
  sync_block();
  const uint32_t sum = thread_index();
  if (sum >= 4 * kGroup || first_column + sum / 4 >= job.n_columns) return;
  uint64_t total = 0;
  for (uint32_t i = 0; i < kSumThreads; ++i) total += shared[sum * (kSumThreads + 1) + i];
  atomic_add(args.sums + 4 * (job.first_column + first_column) + sum, total);
}

}  // namespace

GYRE_KERNEL(gyre_columns_combine_m31, kCombineM31) { combine<M31>(args); }
GYRE_KERNEL(gyre_columns_combine_baby_bear, kCombineBabyBear) { combine<BabyBear>(args); }
GYRE_KERNEL(gyre_columns_sums_m31, kWeightedSumsM31) { weighted_sums<M31>(args); }
GYRE_KERNEL(gyre_columns_sums_baby_bear, kWeightedSumsBabyBear) { weighted_sums<BabyBear>(args); }

}  // namespace gyre::kernels
