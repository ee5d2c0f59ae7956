#pragma once

// The operations of the same names in Ops, on columns of QM31.

#include "gyre/kernels/descriptor.hpp"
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

// Four terms of a combination: as many as a ProductSum takes at once.
struct alignas(16) CombinationTerms {
  const uint32_t* columns[4];
  QM31 coefficients[4];
};

// A thread for each four rows. With only two, it works on in the gap after each column.
struct CombineArgs {
  const CombinationTerms* terms;
  size_t n_terms;
  MatrixView out;
};

inline constexpr Kernel<CombineArgs> kCombine{"gyre_pointwise_combine", 128};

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
  bool from_circle;
  QM31 alpha;
  const uint32_t* inverse_twiddles;
  MatrixView out;
};

inline constexpr Kernel<FoldArgs> kFold{"gyre_pointwise_fold"};

}  // namespace gyre::kernels
