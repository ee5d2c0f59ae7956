#pragma once

// What a hidden proof's prover and verifier share: see docs/specification/hiding.md.
//
//   size      A polynomial's number of coefficients. It is more than its table's rows.
//   gap       The size over the rows. One row is so many steps of the size's own coset.
//   sum mask  Four columns whose constant value is added to a table's lookups on every row.

#include "gyre/math/circle.hpp"

namespace gyre::circle {

// The last columns of the main tree, in that order, and those of the lookup tree.
inline constexpr uint32_t kCompositionMaskColumns = 4;
inline constexpr uint32_t kFriMaskColumns = 4;
inline constexpr uint32_t kSaltColumns = 4;

// A query reveals a column at one point for each offset, and a sample at four.
constexpr uint64_t random_coefficients(uint64_t n_offsets, uint64_t n_queries) {
  return n_offsets * (n_queries + 4) + 2;
}

// The least that leaves room for the quotient of a constraint of degree 3.
constexpr uint32_t log_hidden_size(uint32_t log_rows, uint64_t n_random) {
  return floor_log2((uint64_t{1} << log_rows) + 3 * n_random / 2) + 1;
}

// Stwo divides a constraint by the vanishing polynomial of its columns' size. A hidden component's
// constraints are multiplied by this first.
struct Scaling {
  uint32_t log_gap = 0;
  // A table's are divided by the vanishing polynomial of its rows. The mask is multiplied by it.
  bool is_mask = false;

  static constexpr Scaling of_mask() { return {1, true}; }

  // At a point of polynomials of that size.
  template <class F>
  F at(const CirclePoint<F>& point, uint32_t log_size) const {
    const CirclePoint<F> on_rows = double_repeatedly(point, log_size - log_gap - 1);
    return double_repeatedly(on_rows, log_gap).x * (is_mask ? on_rows.x : inverse(on_rows.x));
  }

  auto operator<=>(const Scaling&) const = default;
};

}  // namespace gyre::circle
