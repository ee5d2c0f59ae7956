#include "tests/support/reference.hpp"

namespace gyre::test::reference {
namespace {

// Stwo's circle domain takes the even rows forwards and then the odd rows backwards, and is stored
// with the bits of its indices reversed.
uint32_t execution_row(uint32_t log_rows, uint32_t stored_row) {
  uint32_t index = 0;
  for (uint32_t bit = 0; bit < log_rows; ++bit) index = 2 * index + (stored_row >> bit & 1);
  const uint32_t n_rows = 1U << log_rows;
  return 2 * index < n_rows ? 2 * index : 2 * (n_rows - index) - 1;
}

// Of 2^log_order points.
CirclePoint<M31> generator(uint32_t log_order) {
  return double_repeatedly(CirclePoint<M31>{M31{2}, M31{1268011823}}, 31 - log_order);
}

template <class F>
F fold_coefficients(const Column& coefficients, const CirclePoint<F>& point, const F& one) {
  std::vector<F> terms(coefficients.size() / 2);
  for (size_t i = 0; i < terms.size(); ++i) {
    terms[i] = one * M31{coefficients[2 * i]} + point.y * M31{coefficients[2 * i + 1]};
  }
  F x = point.x;
  for (size_t count = terms.size() / 2; count > 0; count /= 2) {
    for (size_t i = 0; i < count; ++i) terms[i] = terms[2 * i] + x * terms[2 * i + 1];
    x = x * x + x * x - one;
  }
  return terms[0];
}

// f = even + factor · odd, where neighbouring points have opposite factors and agree in the rest.
// `factors[k]` has the k-th basis factor for each 2^k points, and the coefficients are 2^k apart.
// NOLINTNEXTLINE(misc-no-recursion)
std::vector<M31> evaluate_part(const Column& coefficients, size_t first, size_t level,
                               const std::vector<std::vector<M31>>& factors) {
  std::vector<M31> values(factors[0].size() >> level, M31{coefficients[first]});
  if (size_t{1} << level == coefficients.size()) return values;
  const std::vector<M31> even = evaluate_part(coefficients, first, level + 1, factors);
  const std::vector<M31> odd =
      evaluate_part(coefficients, first + (size_t{1} << level), level + 1, factors);
  for (size_t i = 0; i < values.size(); ++i)
    values[i] = even[i / 2] + factors[level][i] * odd[i / 2];
  return values;
}

}  // namespace

std::vector<uint32_t> execution_rows(uint32_t log_rows) {
  std::vector<uint32_t> rows(size_t{1} << log_rows);
  for (uint32_t row = 0; row < rows.size(); ++row) rows[row] = execution_row(log_rows, row);
  return rows;
}

std::vector<uint32_t> stored_rows(uint32_t log_rows) {
  std::vector<uint32_t> rows(size_t{1} << log_rows);
  for (uint32_t row = 0; row < rows.size(); ++row) rows[execution_row(log_rows, row)] = row;
  return rows;
}

Columns lift(const Columns& columns, uint32_t log_rows) {
  const std::vector<uint32_t> tall = execution_rows(log_rows);
  const std::vector<uint32_t> stored = stored_rows(floor_log2(columns.front().size()));
  Columns lifted(columns.size());
  for (size_t i = 0; i < columns.size(); ++i) {
    for (const uint32_t row : tall) lifted[i].push_back(columns[i][stored[row % stored.size()]]);
  }
  return lifted;
}

// Row i of execution is 2i + 1 times the generator of the subgroup twice as large.
std::vector<CirclePoint<M31>> domain_points(uint32_t log_size) {
  const CirclePoint<M31> step = generator(log_size);
  std::vector<CirclePoint<M31>> points(size_t{1} << log_size);
  CirclePoint<M31> point = generator(log_size + 1);
  for (const uint32_t row : stored_rows(log_size)) {
    points[row] = point;
    point = point + step;
  }
  return points;
}

CirclePoint<M31> domain_point(uint32_t log_size, uint32_t stored_row) {
  const uint32_t row = execution_row(log_size, stored_row);
  CirclePoint<M31> point = generator(log_size + 1);
  for (uint32_t bit = 0; bit < log_size; ++bit) {
    if ((row >> bit & 1) != 0) point = point + generator(log_size - bit);
  }
  return point;
}

QM31 value_at(const Column& coefficients, const CirclePoint<QM31>& point) {
  return fold_coefficients(coefficients, point, to_qm31(M31{1}));
}

M31 value_at(const Column& coefficients, const CirclePoint<M31>& point) {
  return fold_coefficients(coefficients, point, M31{1});
}

Columns evaluate(const Columns& coefficients, uint32_t log_size, uint32_t log_head) {
  const std::vector<CirclePoint<M31>> points = domain_points(log_size);
  std::vector<std::vector<M31>> factors(log_head);
  for (uint32_t level = 0; level < log_head; ++level) {
    for (size_t row = 0; row < size_t{1} << log_head; row += size_t{1} << level) {
      factors[level].push_back(level == 0 ? points[row].y
                                          : double_repeatedly(points[row], level - 1).x);
    }
  }
  Columns values(coefficients.size());
  for (size_t i = 0; i < values.size(); ++i) {
    for (const M31 x : evaluate_part(coefficients[i], 0, 0, factors)) values[i].push_back(x.value);
  }
  return values;
}

}  // namespace gyre::test::reference
