#pragma once

// Sums across columns and along them, with weights in the extension. Each has a kernel for either
// field, and a task for each block.

#include "gyre/kernels/descriptor.hpp"
#include "gyre/kernels/jobs.hpp"
#include "gyre/math/matrix_view.hpp"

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

}  // namespace gyre::kernels
