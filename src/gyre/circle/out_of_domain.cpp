#include "gyre/circle/out_of_domain.hpp"

#include <algorithm>
#include <set>

#include "gyre/circle/graph_rules.hpp"

namespace gyre::circle {
namespace {

// This polynomial is zero on the lifted trace's domain. It is also the basis factor of the
// composition's upper half.
QM31 vanishing_at(const TreeLayout& layout, const CirclePoint<QM31>& point) {
  return double_repeatedly(point, layout.log_lifted_rows - 1).x;
}

// The offset of Stwo's periodicity term, which claims the second sample again one whole table
// further on.
std::optional<int32_t> periodic_offset(const ColumnShape& column) {
  if (column.mask.size() != 2) return std::nullopt;
  return static_cast<int32_t>(static_cast<uint32_t>(column.steps_of(column.mask[1])) +
                              (1U << column.log_rows));
}

// The Algebra of constraints.hpp, at the sampled point.
class PointAlgebra {
 public:
  using Base = QM31;
  using Ext = QM31;

  QM31 combination{};
  QM31 lookup_mean{};
  QM31 scale = to_qm31(M31{1});

  PointAlgebra(const StarkLayout& layout, const Claim& claim, const Samples& samples,
               const QM31& coefficient)
      : layout_(layout), claim_(claim), samples_(samples), coefficient_(coefficient) {}

  static QM31 constant(M31 value) { return to_qm31(value); }
  QM31 public_value(uint32_t index) const { return to_qm31(claim_.public_values[index]); }
  QM31 mean() const { return lookup_mean; }

  QM31 cell(const Cell& cell) const {
    const std::vector<int32_t>& mask = layout_.trees[cell.id.tree][cell.id.column].mask;
    const auto position = std::ranges::lower_bound(mask, cell.offset) - mask.begin();
    return samples_[cell.id.tree][cell.id.column].at(position);
  }

  static QM31 join(const QM31& a, const QM31& b, const QM31& c, const QM31& d) {
    return join_coordinates(a, b, c, d);
  }

  QM31 denominator(M31 bus_number, std::span<const QM31> tuple) const {
    QM31 sum{};
    for (size_t i = tuple.size(); i-- > 0;) sum = (sum + tuple[i]) * claim_.challenges.alpha;
    return sum + to_qm31(bus_number) - claim_.challenges.z;
  }

  void constrain(const QM31& value) { combination = combination * coefficient_ + value * scale; }

 private:
  const StarkLayout& layout_;
  const Claim& claim_;
  const Samples& samples_;
  QM31 coefficient_;
};

// The samples at one point, each weighted by its power of the coefficient.
struct PointClaims {
  std::map<ColumnId, QM31> weights;
  QM31 sum{};
  QM31 conjugate_sum{};

  void add(ColumnId column, const QM31& sample, const QM31& weight) {
    weights[column] = weights[column] + weight;
    sum = sum + sample * weight;
    conjugate_sum = conjugate_sum + conjugate(sample) * weight;
  }

  // A column less the line through its sample and the sample's conjugate is zero at both points.
  // Stwo scales that by the difference of their y coordinates, to avoid a division.
  PointQuotient quotient_at(const CirclePoint<QM31>& point) && {
    const QM31 scale = conjugate(point.y) - point.y;
    for (auto& [column, weight] : weights) weight = weight * scale;
    const QM31 slope = conjugate_sum - sum;
    return {std::move(weights),
            {.slope = slope,
             .intercept = sum * scale - slope * point.y,
             .per_x = CM31{} - point.y.high(),
             .per_y = point.x.high(),
             .constant = point.x.low() * point.y.high() - point.y.low() * point.x.high()}};
  }
};

}  // namespace

CirclePoint<QM31> draw_point(Channel& channel) {
  const QM31 t = channel.draw_qm31();
  const QM31 one = to_qm31(M31{1});
  const QM31 scale = inverse(one + t * t);
  return {(one - t * t) * scale, (t + t) * scale};
}

bool is_degenerate(const TreeLayout& layout, const CirclePoint<QM31>& point) {
  std::set<int32_t> offsets;
  for (const std::vector<ColumnShape>& tree : layout.trees) {
    for (const ColumnShape& column : tree) {
      for (const int32_t offset : column.mask) offsets.insert(column.steps_of(offset));
      if (const std::optional<int32_t> offset = periodic_offset(column)) offsets.insert(*offset);
    }
  }
  // At offset zero this also catches 1 + t² = 0, for which `draw_point` gives (0, 0).
  const auto binds_nothing = [&](int32_t offset) {
    const QM31 y = shifted_point(layout, point, offset).y;
    return y == conjugate(y);
  };
  return std::ranges::any_of(offsets, binds_nothing) || vanishing_at(layout, point) == QM31{};
}

CirclePoint<QM31> shifted_point(const TreeLayout& layout, const CirclePoint<QM31>& point,
                                int32_t offset) {
  return point + subgroup_point(layout.log_lifted_rows, static_cast<uint32_t>(offset));
}

void mix_samples(Channel& channel, const Samples& samples) {
  std::vector<QM31> all;
  for (const auto& tree : samples) {
    for (const std::vector<QM31>& column : tree)
      all.insert(all.end(), column.begin(), column.end());
  }
  channel.mix_qm31s(all);
}

bool composition_matches(const StarkLayout& layout, const Claim& claim, const Samples& samples,
                         const CirclePoint<QM31>& point, const QM31& coefficient) {
  PointAlgebra algebra(layout, claim, samples, coefficient);
  const std::vector<QM31> means = lookup_means(layout, claim);
  for (size_t i = 0; i < means.size(); ++i) {
    algebra.lookup_mean = means[i];
    algebra.scale = Scaling{layout.components[i].log_gap}.at(point, layout.log_lifted_rows);
    Constraints(*layout.air, layout.components[i], algebra).constrain_all();
  }
  if (layout.is_hiding()) {
    algebra.scale = Scaling::of_mask().at(point, layout.log_lifted_rows);
    algebra.constrain(joined_cells(algebra, {layout.composition_mask()}));
  }
  return composition_equals(layout, samples, point, algebra.combination);
}

bool composition_equals(const TreeLayout& layout, const Samples& samples,
                        const CirclePoint<QM31>& point, const QM31& combination) {
  const auto half = [&columns = samples.back()](size_t first) {
    return join_coordinates(columns[first][0], columns[first + 1][0], columns[first + 2][0],
                            columns[first + 3][0]);
  };
  const QM31 vanishing = vanishing_at(layout, point);
  return (half(0) + vanishing * half(4)) * vanishing == combination;
}

std::vector<PointQuotient> point_quotients(const TreeLayout& layout, const Samples& samples,
                                           const CirclePoint<QM31>& point,
                                           const QM31& coefficient) {
  const uint32_t row_mask = (1U << layout.log_lifted_rows) - 1;
  std::map<uint32_t, PointClaims> by_offset;
  QM31 weight = to_qm31(M31{1});
  const auto claim = [&](ColumnId column, int32_t offset, const QM31& sample) {
    by_offset[static_cast<uint32_t>(offset) & row_mask].add(column, sample, weight);
    weight = weight * coefficient;
  };
  for (uint32_t tree = 0; tree < layout.trees.size(); ++tree) {
    for (uint32_t column = 0; column < layout.trees[tree].size(); ++column) {
      const ColumnShape& shape = layout.trees[tree][column];
      const std::vector<QM31>& values = samples[tree][column];
      if (const auto offset = periodic_offset(shape)) claim({tree, column}, *offset, values[1]);
      for (size_t i = 0; i < shape.mask.size(); ++i)
        claim({tree, column}, shape.steps_of(shape.mask[i]), values[i]);
    }
  }
  std::vector<PointQuotient> quotients;
  quotients.reserve(by_offset.size());
  for (auto& [offset, claims] : by_offset) {
    quotients.push_back(
        std::move(claims).quotient_at(shifted_point(layout, point, static_cast<int32_t>(offset))));
  }
  return quotients;
}

}  // namespace gyre::circle
