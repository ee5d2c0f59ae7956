#pragma once

#include "gyre/math/qm31.hpp"
#include "gyre/math/row_order.hpp"

namespace gyre {

// A point of x² + y² = 1. The group is written additively.
template <class F>
struct CirclePoint {
  F x;
  F y;
};

template <class F, class G>
GYRE_HD constexpr CirclePoint<F> operator+(const CirclePoint<F>& a, const CirclePoint<G>& b) {
  return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x};
}

// The x coordinate of a point's double.
GYRE_HD constexpr QM31 double_x(const QM31& x) {
  const QM31 square = x * x;
  return square + square - to_qm31(M31{1});
}

template <class F>
GYRE_HD constexpr CirclePoint<F> double_repeatedly(CirclePoint<F> point, uint32_t times) {
  for (uint32_t i = 0; i < times; ++i) point = point + point;
  return point;
}

// The circle over M31 has 2^31 points, and a canonical domain is half of a subgroup.
inline constexpr uint32_t kMaxLogDomainSize = 30;

// `steps` times the generator of the subgroup of 2^log_order points. Steps wrap.
GYRE_HD constexpr CirclePoint<M31> subgroup_point(uint32_t log_order, uint32_t steps) {
  CirclePoint<M31> power{M31{2}, M31{1268011823}};  // Stwo's generator of the whole circle.
  CirclePoint<M31> point{M31{1}, M31{0}};
  for (uint32_t bits = steps << (31 - log_order) & M31::kModulus; bits != 0; bits >>= 1) {
    if ((bits & 1) != 0) point = point + power;
    power = power + power;
  }
  return point;
}

// The points of a column's stored rows: a canonical domain, or an aligned block of one.
//
// Blocks are numbered as in a binary heap, with the whole domain as node 1. Twiddles depend on the
// node alone and not on its size, so one table serves every domain: see twiddles.hpp.
struct Domain {
  uint32_t log_size;
  uint32_t node;

  GYRE_HD static constexpr Domain canonical(uint32_t log_size) { return {log_size, 1}; }

  // Its first 2^log_head points.
  GYRE_HD constexpr Domain head(uint32_t log_head) const {
    return {log_head, node << (log_size - log_head)};
  }

  GYRE_HD constexpr size_t size() const { return size_t{1} << log_size; }

  // A row is a block too, of one point.
  GYRE_HD constexpr uint32_t node_of_row(uint32_t row) const { return (node << log_size) + row; }
};

// The point of a single row's node. Row i in execution order lies 2i + 1 half steps round the
// circle.
GYRE_HD CirclePoint<M31> point_of_node(uint32_t node) {
  const uint32_t log_size = floor_log2(node);
  return subgroup_point(log_size + 1, 2 * reorder_row(node - (1U << log_size), log_size) + 1);
}

}  // namespace gyre
