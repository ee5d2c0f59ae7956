#pragma once

// A chunk is 2^log_skip rows of a column: the values of one polynomial on the subgroup D. These are
// the matrices that act on chunks. Each is listed row by row.

#include <span>
#include <vector>

#include "gyre/swirl/polynomials.hpp"

namespace gyre::swirl {

using Polynomial = std::vector<Quartic>;  // Coefficients.

// sum += a·b, dropping the terms that do not fit.
void add_product(Polynomial& sum, const Polynomial& a, const Polynomial& b);

// Takes values at some points to coefficients.
class Interpolation {
 public:
  explicit Interpolation(std::span<const BabyBear> points);

  std::span<const BabyBear> matrix() const { return matrix_; }
  Polynomial coefficients(std::span<const Quartic> values) const;
  // The weights of the values in a linear function, given those of the coefficients.
  std::vector<Quartic> value_weights(std::span<const Quartic> coefficient_weights) const;

 private:
  size_t size_;
  std::vector<BabyBear> matrix_;
};

// The first `n_cosets` of the zerocheck's cosets of D, none of which is D itself.
std::vector<BabyBear> coset_points(uint32_t log_skip, uint32_t n_cosets);
Interpolation subgroup_interpolation(uint32_t log_skip);

// Takes a chunk to its values on `coset_points`.
std::vector<BabyBear> extension_matrix(uint32_t log_skip, uint32_t n_cosets);
// Takes a chunk to the coefficients that its codeword gives it: sums of its own over subsets of
// their indices' bits.
std::vector<BabyBear> message_matrix(uint32_t log_skip);

}  // namespace gyre::swirl
