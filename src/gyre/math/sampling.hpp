#pragma once

// A polynomial's value at a point is a weighted sum of its values on a domain, so the prover need
// keep no coefficients. To find the weights, note that folding every FFT layer with the point's
// basis factor z gives the value, and that one fold weighs a block's two halves by 1 ± z/twiddle. A
// row's weight is therefore the product of those factors over all the blocks that contain it.

#include "gyre/math/twiddles.hpp"

namespace gyre {

// Bit k of a coefficient's index multiplies its basis function by factors[k]: y, x, 2x² - 1, ...
struct BasisFactors {
  QM31 factors[kMaxLogDomainSize];

  GYRE_HD static BasisFactors at(const CirclePoint<QM31>& point) {
    BasisFactors basis{{point.y, point.x}};
    for (uint32_t k = 2; k < kMaxLogDomainSize; ++k) {
      basis.factors[k] = double_x(basis.factors[k - 1]);
    }
    return basis;
  }
};

// Turns a block's weight, in `low`, into those of its halves.
template <class T, class Doubled>
GYRE_HD void split_weight(Qm31Of<T>& low, Qm31Of<T>& high, const Qm31Of<T>& factor,
                          const Doubled& inverse_twiddle) {
  high = low * factor;
  GYRE_UNROLL
  for (int k = 0; k < 4; ++k) butterfly(low[k], high[k], inverse_twiddle);
}

// The weight of the block of 2^log_block rows that starts at `row`.
GYRE_HD QM31 block_weight(Domain domain, uint32_t row, uint32_t log_block,
                          const BasisFactors& basis, const uint32_t* inverse_twiddles) {
  const uint32_t node = domain.node_of_row(row);
  QM31 weight = to_qm31(divide_by_power_of_two(M31{1}, domain.log_size));
  for (uint32_t layer = log_block; layer < domain.log_size; ++layer) {
    const uint32_t twiddle = layer_twiddle(inverse_twiddles, layer, node >> (layer + 1));
    const uint32_t signed_twiddle = (row >> layer & 1) != 0 ? negate_doubled(twiddle) : twiddle;
    QM31 factor = basis.factors[layer] * M31{signed_twiddle / 2};
    factor[0] = factor[0] + M31{1};
    weight = weight * factor;
  }
  return weight;
}

}  // namespace gyre
