// LogUp's tree of fractions. Each lane takes one parent, or one group of four children. The last
// few may reach the padding, and so go one at a time.

#include <algorithm>

#include "gyre/cpu/cpu_ops.hpp"
#include "gyre/cpu/threads.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gyre/cpu/fractions.cpp"
#include <hwy/foreach_target.h>

#include "gyre/cpu/baby_bear_lanes_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace gyre::cpu::HWY_NAMESPACE {
namespace {

template <class Numerator, size_t Count>
void load_nodes(ConstPlanesView planes, size_t first,
                FractionOf<Bears, Numerator> (&nodes)[Count]) {
  constexpr bool kAreLeaves = std::is_same_v<Numerator, Bears>;
  GYRE_UNROLL
  for (size_t k = 0; k < (kAreLeaves ? 5 : 8); ++k) {
    Bears dealt[Count];
    load_dealt(planes.plane(k) + first, dealt);
    GYRE_UNROLL
    for (size_t i = 0; i < Count; ++i) {
      __builtin_prefetch(planes.plane(k) + first + 256 + i * kLanes);
      plane_of(nodes[i], k) = dealt[i];
    }
  }
}

template <size_t Count>
void store_nodes(FractionOf<Bears> (&nodes)[Count], PlanesView planes, size_t first) {
  GYRE_UNROLL
  for (size_t k = 0; k < 8; ++k) {
    Bears dealt[Count];
    GYRE_UNROLL
    for (size_t i = 0; i < Count; ++i) dealt[i] = plane_of(nodes[i], k);
    store_dealt(dealt, planes.plane(k) + first);
  }
}

template <class Numerator>
HWY_FLATTEN void add_children(ConstPlanesView children, PlanesView parents, size_t begin,
                              size_t end) {
  for (size_t i = begin; i < end; i += kLanes) {
    FractionOf<Bears, Numerator> pair[2];
    load_nodes(children, 2 * i, pair);
    FractionOf<Bears> parent[] = {parent_of(pair[0], pair[1])};
    store_nodes(parent, parents, i);
  }
}

void add_range(const FractionsView& children, PlanesView parents, size_t begin, size_t end) {
  if (children.are_leaves) return add_children<Bears>(children.planes, parents, begin, end);
  add_children<QuarticOf<Bears>>(children.planes, parents, begin, end);
}

template <class Numerator>
HWY_FLATTEN HWY_NOINLINE void bind_lanes(const FractionRound& round, size_t first_group,
                                         FractionOf<Bears> (&group)[4]) {
  FractionOf<Bears, Numerator> nodes[8];
  load_nodes(round.in.planes, 8 * first_group, nodes);
  bind_groups(nodes, round.challenge, group);
  store_nodes(group, round.out, 4 * first_group);
}

// `fill` gives the groups from an index.
template <class Numerator, class Fill>
HWY_FLATTEN void sum_groups(const FractionRound& round, size_t begin, size_t end, Quartic* totals,
                            Fill fill) {
  constexpr size_t kTile = size_t{1} << kLogLowGroups;
  QuarticOf<Bears> weighted[2] = {QuarticOf<Bears>::splat({}), QuarticOf<Bears>::splat({})};
  for (size_t tile = begin; tile < end; tile += kTile) {
    QuarticSumOf<Bears> sums[2];
    for (size_t i = tile; i < std::min(end, tile + kTile); i += kLanes) {
      FractionOf<Bears, Numerator> group[4];
      fill(i, group);
      const QuadraticEndsOf<Bears> ends = ends_of_group(group, round.lambda);
      const auto by_low = MultiplierOf<Bears>::from(load_quartics(round.low, i - tile));
      sums[0].add(ends.constant, by_low);
      sums[1].add(ends.leading, by_low);
      for (QuarticSumOf<Bears>& sum : sums) sum.make_room();
    }
    const Multiplier by_high = Multiplier::from(round.high.at(tile / kTile));
    for (size_t k = 0; k < 2; ++k) weighted[k] = weighted[k] + sums[k].total() * by_high;
  }
  for (size_t k = 0; k < 2; ++k) totals[k] += add_lanes(weighted[k]);
}

void sum_range(const FractionRound& round, size_t begin, size_t end, Quartic* totals) {
  if (round.in.are_leaves && !round.binds) {
    return sum_groups<Bears>(round, begin, end, totals, [&](size_t i, auto& group) HWY_ATTR {
      load_nodes(round.in.planes, 4 * i, group);
    });
  }
  sum_groups<QuarticOf<Bears>>(round, begin, end, totals, [&](size_t i, auto& group) HWY_ATTR {
    if (!round.binds) return load_nodes(round.in.planes, 4 * i, group);
    if (round.in.are_leaves) return bind_lanes<Bears>(round, i, group);
    bind_lanes<QuarticOf<Bears>>(round, i, group);
  });
}

}  // namespace
}  // namespace gyre::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gyre::cpu {
namespace {

constexpr size_t kMostLanes = 16;
constexpr size_t kGrain = 2048;

QuadraticEnds sum_one_group(const FractionRound& round, size_t index) {
  Fraction group[4];
  if (round.binds) {
    Fraction nodes[8];
    for (size_t i = 0; i < 8; ++i) nodes[i] = round.in.at(8 * index + i);
    bind_groups(nodes, round.challenge, group);
    for (size_t i = 0; i < 4; ++i) store_if_inside(group[i], round.out, 4 * index + i);
  } else {
    for (size_t i = 0; i < 4; ++i) group[i] = round.in.at(4 * index + i);
  }
  const QuadraticEnds ends = ends_of_group(group, round.lambda);
  const Quartic weight =
      round.low.at(index % (1U << kLogLowGroups)) * round.high.at(index >> kLogLowGroups);
  return {ends.constant * weight, ends.leading * weight};
}

}  // namespace

HWY_EXPORT(add_range);
HWY_EXPORT(sum_range);

void CpuOps::add_fractions(const FractionsView& children, PlanesView parents) {
  const size_t n_whole = children.planes.size / 2 / kMostLanes * kMostLanes;
  parallel_ranges(n_whole, 4 * kGrain, [&](size_t begin, size_t end) {
    HWY_DYNAMIC_DISPATCH(add_range)(children, parents, begin, end);
  });
  for (size_t i = n_whole; i < parents.size; ++i) {
    store_if_inside(parent_of(children.at(2 * i), children.at(2 * i + 1)), parents, i);
  }
}

QuadraticEnds CpuOps::sum_fraction_round(const FractionRound& round) {
  const size_t n_whole = round.in.planes.size / (round.binds ? 8 : 4) / kMostLanes * kMostLanes;
  const std::vector<Quartic> totals = parallel_sums(
      divide_up(n_whole, kGrain), 2, [&](size_t task, size_t /*worker*/, Quartic* sums) {
        HWY_DYNAMIC_DISPATCH(sum_range)
        (round, task * kGrain, std::min(n_whole, (task + 1) * kGrain), sums);
      });
  QuadraticEnds ends{totals[0], totals[1]};
  for (size_t i = n_whole; i < round.n_groups(); ++i) {
    const QuadraticEnds term = sum_one_group(round, i);
    ends = {ends.constant + term.constant, ends.leading + term.leading};
  }
  return ends;
}

void CpuOps::bind_fractions(const FractionBinding& binding) {
  parallel_ranges(binding.out.size, kGrain, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) binding.write_node(i);
  });
}

std::vector<Quartic> CpuOps::sum_fraction_grid(const FractionGrid& grid) {
  std::vector<Quartic> sums(n_grid_points(grid.n_variables));
  for (uint32_t point = 0; point < sums.size(); ++point) {
    for (size_t i = 0; i < grid.n_groups(); ++i) sums[point] += grid.term(i, GridPoint(point));
  }
  return sums;
}

}  // namespace gyre::cpu
#endif
