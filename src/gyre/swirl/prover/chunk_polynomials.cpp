#include "gyre/swirl/prover/chunk_polynomials.hpp"

namespace gyre::swirl {
namespace {

void append_coset(std::vector<BabyBear>& points, uint32_t log_size, BabyBear shift) {
  const BabyBear step = root_of_unity(log_size);
  for (size_t i = 0; i >> log_size == 0; ++i, shift = shift * step) points.push_back(shift);
}

}  // namespace

void add_product(Polynomial& sum, const Polynomial& a, const Polynomial& b) {
  for (size_t i = 0; i < a.size(); ++i) {
    const Multiplier by = Multiplier::from(a[i]);
    for (size_t j = 0; j < b.size() && i + j < sum.size(); ++j) sum[i + j] += b[j] * by;
  }
}

// Each Lagrange polynomial is the one that vanishes on all points, divided by a factor and scaled.
Interpolation::Interpolation(std::span<const BabyBear> points)
    : size_(points.size()), matrix_(size_ * size_) {
  std::vector<BabyBear> vanishing(size_ + 1);
  vanishing[0] = BabyBear::one();
  for (size_t degree = 0; degree < size_; ++degree) {
    for (size_t k = degree + 1; k > 0; --k) {
      vanishing[k] = vanishing[k - 1] - vanishing[k] * points[degree];
    }
    vanishing[0] = -(vanishing[0] * points[degree]);
  }
  std::vector<BabyBear> quotient(size_ + 1);
  for (size_t i = 0; i < size_; ++i) {
    BabyBear value{0};
    for (size_t k = size_; k-- > 0;) {
      quotient[k] = vanishing[k + 1] + quotient[k + 1] * points[i];
      value = value * points[i] + quotient[k];
    }
    const BabyBear scale = inverse(value);
    for (size_t k = 0; k < size_; ++k) matrix_[k * size_ + i] = quotient[k] * scale;
  }
}

Polynomial Interpolation::coefficients(std::span<const Quartic> values) const {
  Polynomial polynomial(size_);
  for (size_t k = 0; k < size_; ++k) polynomial[k] = dot(values, matrix_, k * size_, 1);
  return polynomial;
}

std::vector<Quartic> Interpolation::value_weights(
    std::span<const Quartic> coefficient_weights) const {
  std::vector<Quartic> weights(size_);
  for (size_t i = 0; i < size_; ++i) weights[i] = dot(coefficient_weights, matrix_, i, size_);
  return weights;
}

std::vector<BabyBear> coset_points(uint32_t log_skip, uint32_t n_cosets) {
  constexpr BabyBear kGenerator = BabyBear::from(31);  // Of all units.
  std::vector<BabyBear> points;
  for (uint32_t i = 1; i <= n_cosets; ++i) append_coset(points, log_skip, power(kGenerator, i));
  return points;
}

Interpolation subgroup_interpolation(uint32_t log_skip) {
  std::vector<BabyBear> points;
  append_coset(points, log_skip, BabyBear::one());
  return Interpolation(points);
}

// The Lagrange polynomials of D are one polynomial, turned round the coset.
std::vector<BabyBear> extension_matrix(uint32_t log_skip, uint32_t n_cosets) {
  const size_t size = size_t{1} << log_skip;
  std::vector<BabyBear> first_basis;
  for (const BabyBear point : coset_points(log_skip, n_cosets)) {
    first_basis.push_back(subgroup_eq(log_skip, Quartic::from(point), kOne)[0]);
  }
  std::vector<BabyBear> matrix;
  for (size_t point = 0; point < first_basis.size(); ++point) {
    for (size_t i = 0; i < size; ++i) {
      matrix.push_back(first_basis[point / size * size + (point + size - i) % size]);
    }
  }
  return matrix;
}

std::vector<BabyBear> message_matrix(uint32_t log_skip) {
  const Interpolation interpolation = subgroup_interpolation(log_skip);
  std::vector<BabyBear> matrix(interpolation.matrix().begin(), interpolation.matrix().end());
  for (size_t bit = size_t{1} << log_skip; bit < matrix.size(); bit *= 2) {
    for (size_t i = 0; i < matrix.size(); ++i) {
      if ((i & bit) != 0) matrix[i] = matrix[i] + matrix[i - bit];
    }
  }
  return matrix;
}

}  // namespace gyre::swirl
