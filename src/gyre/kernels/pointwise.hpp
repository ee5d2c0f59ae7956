#pragma once

// The operations of the same names in Ops, on columns of QM31.

#include "gyre/kernels/launch.hpp"
#include "gyre/math/circle.hpp"
#include "gyre/math/matrix_view.hpp"
#include "gyre/math/quotient.hpp"

namespace gyre::kernels {

// A thread for each row.
struct AddLiftedArgs {
  ConstMatrixView shorter;
  MatrixView sum;
};

inline constexpr Kernel<AddLiftedArgs> kAddLifted{"gyre_pointwise_add_lifted"};

// A thread for each four rows.
struct SumFractionsArgs {
  const QuotientFraction* fractions;
  size_t n_fractions;
  Domain domain;
  const uint32_t* twiddles;
  MatrixView out;
};

inline constexpr Kernel<SumFractionsArgs> kSumFractions{"gyre_pointwise_sum_fractions", 128};

// A thread for each row of `out`.
struct FoldArgs {
  ConstMatrixView values;
  uint32_t node;
  bool from_circle;
  QM31 alpha;
  const uint32_t* inverse_twiddles;
  MatrixView out;
};

inline constexpr Kernel<FoldArgs> kFold{"gyre_pointwise_fold"};

}  // namespace gyre::kernels
