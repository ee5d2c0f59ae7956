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

using enum LayerForm;

template <LayerForm Form>
using NodeOf = FractionOf<Bears, std::conditional_t<Form == kLeaves, Bears, QuarticOf<Bears>>>;

template <class Numerator, size_t Count>
void load_stored(ConstPlanesView planes, size_t first,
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

template <LayerForm Form, size_t Count>
void load_nodes(ConstPlanesView planes, size_t first, NodeOf<Form> (&nodes)[Count]) {
  if constexpr (Form == kParentsOfLeaves) {
    NodeOf<kLeaves> leaves[2 * Count];
    load_stored(planes, 2 * first, leaves);
    GYRE_KEEP_ROLLED
    for (size_t i = 0; i < Count; ++i) nodes[i] = parent_of(leaves[2 * i], leaves[2 * i + 1]);
  } else {
    load_stored(planes, first, nodes);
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

template <LayerForm Form>
HWY_FLATTEN void add_children(ConstPlanesView children, PlanesView parents, size_t begin,
                              size_t end) {
  for (size_t i = begin; i < end; i += kLanes) {
    NodeOf<Form> pair[2];
    load_nodes<Form>(children, 2 * i, pair);
    FractionOf<Bears> parent[] = {parent_of(pair[0], pair[1])};
    store_nodes(parent, parents, i);
  }
}

void add_range(const FractionsView& children, PlanesView parents, size_t begin, size_t end) {
  const auto add = children.form == kNodes    ? add_children<kNodes>
                   : children.form == kLeaves ? add_children<kLeaves>
                                              : add_children<kParentsOfLeaves>;
  add(children.planes, parents, begin, end);
}

template <LayerForm Form>
HWY_FLATTEN HWY_NOINLINE void load_lanes(const FractionRound& round, size_t first_group,
                                         NodeOf<Form> (&group)[4]) {
  load_nodes<Form>(round.in.planes, 4 * first_group, group);
}

template <LayerForm Form>
HWY_FLATTEN HWY_NOINLINE void bind_lanes(const FractionRound& round, size_t first_group,
                                         FractionOf<Bears> (&group)[4]) {
  NodeOf<Form> nodes[8];
  load_nodes<Form>(round.in.planes, 8 * first_group, nodes);
  bind_groups(nodes, round.challenges[0], group);
  if (round.out.size != 0) store_nodes(group, round.out, 4 * first_group);
}

// `fill` gives the groups from an index.
template <class Node>
HWY_FLATTEN void sum_groups(const FractionRound& round, size_t begin, size_t end, Quartic* totals,
                            void (*fill)(const FractionRound&, size_t, Node (&)[4])) {
  constexpr size_t kTile = size_t{1} << kLogLowGroups;
  QuarticOf<Bears> weighted[2] = {QuarticOf<Bears>::splat({}), QuarticOf<Bears>::splat({})};
  for (size_t tile = begin; tile < end; tile += kTile) {
    QuarticSumOf<Bears> sums[2];
    for (size_t i = tile; i < std::min(end, tile + kTile); i += kLanes) {
      Node group[4];
      fill(round, i, group);
      const auto by_low = MultiplierOf<Bears>::from(load_quartics(round.low, i - tile));
      if (!round.skips_constant) {
        sums[0].add(batched_parent(group[0], group[1], round.lambda), by_low);
      }
      sums[1].add(leading_of_group(group, round.lambda), by_low);
      for (QuarticSumOf<Bears>& sum : sums) sum.make_room();
    }
    const Multiplier by_high = Multiplier::from(round.high.at(tile / kTile));
    for (size_t k = 0; k < 2; ++k) weighted[k] = weighted[k] + sums[k].total() * by_high;
  }
  for (size_t k = 0; k < 2; ++k) totals[k] += add_lanes(weighted[k]);
}

template <LayerForm Form>
void sum_form(const FractionRound& round, size_t begin, size_t end, Quartic* totals) {
  if (round.n_bound != 0) return sum_groups(round, begin, end, totals, bind_lanes<Form>);
  sum_groups(round, begin, end, totals, load_lanes<Form>);
}

void sum_range(const FractionRound& round, size_t begin, size_t end, Quartic* totals) {
  const auto sum = round.in.form == kNodes    ? sum_form<kNodes>
                   : round.in.form == kLeaves ? sum_form<kLeaves>
                                              : sum_form<kParentsOfLeaves>;
  sum(round, begin, end, totals);
}

}  // namespace
}  // namespace gyre::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gyre::cpu {
namespace {

constexpr size_t kMostLanes = 16;
constexpr size_t kGrain = 2048;

// Those that fill vectors, and reach no padding. A CPU's trees are never compact, so what only
// those need has no vector code.
size_t n_whole_groups(const FractionsView& layer, size_t group_size) {
  if (layer.form == LayerForm::kGrandparentsOfLeaves || group_size > 8) return 0;
  return layer.planes.size / (group_size << height_of(layer.form)) / kMostLanes * kMostLanes;
}

// Of the layer that the round's first challenge leaves.
void bind_one_group(const FractionRound& round, size_t index, Fraction (&group)[4]) {
  Fraction nodes[8];
  for (size_t i = 0; i < 8; ++i) nodes[i] = round.in.at(8 * index + i);
  bind_groups(nodes, round.challenges[0], group);
}

void load_group(const FractionRound& round, size_t index, Fraction (&group)[4]) {
  if (round.n_bound == 0) {
    for (size_t i = 0; i < 4; ++i) group[i] = round.in.at(4 * index + i);
    return;
  }
  if (round.n_bound == 1) return bind_one_group(round, index, group);
  Fraction nodes[8];
  for (size_t half = 0; half < 2; ++half) {
    bind_one_group(round, 2 * index + half, group);
    std::ranges::copy(group, nodes + 4 * half);
  }
  bind_groups(nodes, round.challenges[1], group);
}

QuadraticEnds sum_one_group(const FractionRound& round, size_t index) {
  Fraction group[4];
  load_group(round, index, group);
  for (size_t i = 0; i < 4; ++i) store_if_inside(group[i], round.out, 4 * index + i);
  const QuadraticEnds ends = ends_of_group(group, round.lambda);
  const Quartic weight =
      round.low.at(index % (1U << kLogLowGroups)) * round.high.at(index >> kLogLowGroups);
  return {ends.constant * weight, ends.leading * weight};
}

}  // namespace

HWY_EXPORT(add_range);
HWY_EXPORT(sum_range);

void CpuOps::add_fractions(const FractionsView& children, PlanesView parents) {
  const size_t n_whole = n_whole_groups(children, 2);
  parallel_ranges(n_whole, 4 * kGrain, [&](size_t begin, size_t end) {
    HWY_DYNAMIC_DISPATCH(add_range)(children, parents, begin, end);
  });
  for (size_t i = n_whole; i < parents.size; ++i) {
    store_if_inside(parent_of(children.at(2 * i), children.at(2 * i + 1)), parents, i);
  }
}

QuadraticEnds CpuOps::sum_fraction_round(const FractionRound& round) {
  const size_t n_whole = n_whole_groups(round.in, size_t{4} << round.n_bound);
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
    for (size_t i = begin; i < end; ++i) store_if_inside(binding.bound_node(i), binding.out, i);
  });
}

std::vector<Quartic> CpuOps::sum_fraction_grid(const FractionBinding& binding,
                                               const FractionGrid& grid) {
  bind_fractions(binding);
  std::vector<Quartic> sums(n_grid_points(grid.n_variables));
  for (size_t group = 0; group < grid.n_groups(); ++group) {
    const auto node_at = [&](size_t i) { return grid.in.at((2 * group << grid.n_variables) + i); };
    for (uint32_t point = 0; point < sums.size(); ++point) {
      sums[point] += grid.term(group, GridPoint(point), node_at);
    }
  }
  return sums;
}

}  // namespace gyre::cpu
#endif
