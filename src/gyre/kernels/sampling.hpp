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

}  // namespace gyre::kernels
