#pragma once

// The point outside the domain at which all columns are sampled, and what both sides derive from
// it.

#include <vector>

#include "gyre/circle/channel.hpp"
#include "gyre/circle/constraints.hpp"
#include "gyre/math/circle.hpp"
#include "gyre/math/quotient.hpp"

namespace gyre::circle {

using Samples = std::vector<std::vector<std::vector<QM31>>>;  // By tree, column and mask offset.

CirclePoint<QM31> draw_point(Channel& channel);

// Whether the point would make a denominator zero, or is sampled at an offset where y is its own
// conjugate. The quotient there gives the columns no weight, so any samples would pass. A channel
// gives such a point with chance about 2^-61 for each offset, which is within a forger's reach.
bool is_degenerate(const TreeLayout& layout, const CirclePoint<QM31>& point);

// The point moved by `offset` rows of the lifted trace.
CirclePoint<QM31> shifted_point(const TreeLayout& layout, const CirclePoint<QM31>& point,
                                int32_t offset);

void mix_samples(Channel& channel, const Samples& samples);

// Whether the composition tree's samples equal the constraints' combination there. The first
// constraint has the highest power of `coefficient`.
bool composition_matches(const StarkLayout& layout, const Claim& claim, const Samples& samples,
                         const CirclePoint<QM31>& point, const QM31& coefficient);
// The same, given that combination.
bool composition_equals(const TreeLayout& layout, const Samples& samples,
                        const CirclePoint<QM31>& point, const QM31& combination);

// All that is claimed at one point: a fraction of the polynomial that FRI tests.
struct PointQuotient {
  std::map<ColumnId, QM31> combination;
  QuotientLines lines{};
};

std::vector<PointQuotient> point_quotients(const TreeLayout& layout, const Samples& samples,
                                           const CirclePoint<QM31>& point, const QM31& coefficient);

}  // namespace gyre::circle
