#pragma once

#include "gyre/kernels/descriptor.hpp"
#include "gyre/math/matrix_view.hpp"
#include "gyre/math/sampling.hpp"

namespace gyre::kernels {

// A thread for each kRowsPerWeightThread rows. A domain of fewer is padded with zero weights.
struct WeightArgs {
  Domain domain;
  BasisFactors basis;
  const uint32_t* inverse_twiddles;
  MatrixView out;
};

inline constexpr uint32_t kLogRowsPerWeightThread = 3;
inline constexpr Kernel<WeightArgs> kSampleWeights{"gyre_sampling_weights", 128};

// A block for each group of columns and chunk of rows. Groups vary fastest, so that the blocks
// which read the same weights run together.
struct WeightedSumArgs {
  const uint32_t* const* columns;
  uint32_t n_columns;
  uint32_t log_chunk;
  ConstMatrixView weights;
  uint64_t* sums;  // Four for each column. They are added to, and not reduced.
};

inline constexpr uint32_t kColumnsInSumGroup = 8;
inline constexpr Kernel<WeightedSumArgs> kWeightedSums{"gyre_sampling_sums", 128,
                                                       4 * kColumnsInSumGroup * 129 * 4, 4};

}  // namespace gyre::kernels
