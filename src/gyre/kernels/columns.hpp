#pragma once

// Sums across columns and along them: the kernels of columns.cu, sampling.cu and running_sum.cu.
// Those of columns.cu have weights in the extension field, exist for either base field, and give
// each block one task.

#include "gyre/kernels/launch.hpp"
#include "gyre/math/matrix_view.hpp"
#include "gyre/math/running_sum.hpp"
#include "gyre/math/sampling.hpp"

namespace gyre::kernels {

// Four terms of a combination: as many as a sum takes at once.
struct alignas(16) CombinationTerms {
  const uint32_t* columns[4];
  uint32_t coefficients[4][4];
};

// A thread for each four rows.
struct CombineJob {
  size_t first_terms;
  size_t n_terms;
  MatrixView out;
};

struct CombineArgs {
  JobList<CombineJob> jobs;
  const CombinationTerms* terms;
};

inline constexpr Kernel<CombineArgs> kCombineM31{"gyre_columns_combine_m31"};
inline constexpr Kernel<CombineArgs> kCombineBabyBear{"gyre_columns_combine_baby_bear"};

// A block for each group of columns and chunk of rows. Groups vary fastest, so that the blocks
// which read the same weights run together.
struct WeightedSumJob {
  size_t first_column;
  uint32_t n_columns;
  uint32_t log_chunk;
  ConstMatrixView weights;
};

struct WeightedSumArgs {
  JobList<WeightedSumJob> jobs;
  const uint32_t* const* columns;
  uint64_t* sums;  // Four for each column. They are added to, and not reduced.
};

inline constexpr uint32_t kColumnsInSumGroup = 8;

constexpr Kernel<WeightedSumArgs> weighted_sum_kernel(const char* name) {
  return {name, 128, 4 * kColumnsInSumGroup * 129 * 4, 4};
}

inline constexpr auto kWeightedSumsM31 = weighted_sum_kernel("gyre_columns_sums_m31");
inline constexpr auto kWeightedSumsBabyBear = weighted_sum_kernel("gyre_columns_sums_baby_bear");

// The weights of math/sampling.hpp, with a thread for each 2^kLogRowsPerWeightThread rows. A domain
// of fewer rows is padded with zero weights.
struct WeightArgs {
  Domain domain;
  BasisFactors basis;
  const uint32_t* inverse_twiddles;
  MatrixView out;
};

inline constexpr uint32_t kLogRowsPerWeightThread = 3;
inline constexpr Kernel<WeightArgs> kSampleWeights{"gyre_sampling_weights", 128};

// Ops::running_sum takes three launches: add up each run, scan those sums, and go down each run
// again.
struct RunningSumArgs {
  MatrixView values;
  RunningSumShape shape;
  MatrixView run_sums;  // By run: its sum, and after the scan the sum before it.
  uint32_t* total;      // Four words, written by the scan.
};

// A thread for each run of each coordinate.
inline constexpr Kernel<RunningSumArgs> kSumRuns{"gyre_running_sum_totals"};
inline constexpr Kernel<RunningSumArgs> kFinishRuns{"gyre_running_sum_finish"};
// A block for each coordinate.
inline constexpr Kernel<RunningSumArgs> kScanRuns{"gyre_running_sum_scan", 1024, 1024 * 4};

}  // namespace gyre::kernels
