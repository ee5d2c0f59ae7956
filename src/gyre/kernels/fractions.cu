#include <type_traits>

#include "gyre/kernels/fractions.hpp"
#include "gyre/kernels/totals.hpp"

namespace gyre::kernels {
namespace {

using enum LayerForm;

template <LayerForm Form>
using NodeOf = std::conditional_t<Form == kLeaves, Leaf, Fraction>;

// Planes have room up to a multiple of sixteen nodes, so a load that starts inside may pass their
// end. What it finds there is replaced.
template <class Node, int Count>
GYRE_DEVICE void load_stored(const FractionsView& view, size_t first, Node (&nodes)[Count]) {
  const size_t start = first < view.planes.size ? first : 0;
  GYRE_UNROLL
  for (size_t k = 0; k < sizeof(Node) / sizeof(BabyBear); ++k) {
    BabyBear words[Count];
    load_words<Count>(words, view.planes.plane(k) + start);
    GYRE_UNROLL
    for (int i = 0; i < Count; ++i) plane_of(nodes[i], k) = words[i];
  }
  if (first + Count <= view.planes.size) return;
  GYRE_UNROLL
  for (int i = 0; i < Count; ++i) {
    if (first + i >= view.planes.size) nodes[i] = {{}, view.padding};
  }
}

template <LayerForm Form, int Count>
GYRE_DEVICE void load_nodes(const FractionsView& view, size_t first, NodeOf<Form> (&nodes)[Count]) {
  if constexpr (height_of(Form) != 0) {
    constexpr LayerForm kBelow = Form == kParentsOfLeaves ? kLeaves : kParentsOfLeaves;
    constexpr int kStep = 8 >> height_of(Form);  // Eight leaves fill a sector of each plane.
    GYRE_UNROLL
    for (int done = 0; done < Count; done += kStep) {
      NodeOf<kBelow> children[2 * kStep];
      load_nodes<kBelow>(view, 2 * (first + done), children);
      GYRE_UNROLL
      for (int i = 0; i < kStep; ++i)
        nodes[done + i] = parent_of(children[2 * i], children[2 * i + 1]);
    }
  } else {
    load_stored(view, first, nodes);
  }
}

// A parent's children, in the layer that the round's first so many challenges leave.
template <LayerForm Form, int NBound>
GYRE_DEVICE void load_bound(const FractionRound& round, size_t parent, Fraction* children) {
  std::conditional_t<NBound == 1, NodeOf<Form>, Fraction> unbound[4];
  if constexpr (NBound == 1) {
    load_nodes<Form>(round.in, 4 * parent, unbound);
  } else {
    load_bound<Form, NBound - 1>(round, 2 * parent, unbound);
    load_bound<Form, NBound - 1>(round, 2 * parent + 1, unbound + 2);
  }
  GYRE_UNROLL
  for (int i = 0; i < 2; ++i) {
    children[i] = line_at(unbound[i], unbound[i + 2], round.challenges[NBound - 1]);
  }
}

template <int Count>
GYRE_DEVICE void store_nodes(Fraction (&nodes)[Count], PlanesView planes, size_t first) {
  GYRE_UNROLL
  for (size_t k = 0; k < 8; ++k) {
    BabyBear words[Count];
    GYRE_UNROLL
    for (int i = 0; i < Count; ++i) words[i] = plane_of(nodes[i], k);
    store_words<Count>(words, planes.plane(k) + first);
  }
}

template <LayerForm Form>
GYRE_DEVICE void add_fractions(const AddFractionsArgs& args) {
  const size_t first = 2 * global_index();
  if (first >= args.parents.size) return;
  NodeOf<Form> children[4];
  load_nodes<Form>(args.children, 2 * first, children);
  Fraction parents[] = {parent_of(children[0], children[1]), parent_of(children[2], children[3])};
  store_nodes(parents, args.parents, first);
}

template <LayerForm Form>
GYRE_DEVICE void sum_unbound(const FractionRoundArgs& args) {
  const FractionRound& round = args.round;
  Quartic sums[2] = {};
  const size_t step = size_t{grid_size()} << kLogLowGroups;
  for (size_t index = global_index(); index < round.n_groups(); index += step) {
    const Multiplier high = Multiplier::from(round.high.at(index >> kLogLowGroups));
    NodeOf<Form> group[4];
    load_nodes<Form>(round.in, 4 * index, group);
    if (!round.skips_constant) sums[0] += batched_parent(group[0], group[1], round.lambda) * high;
    sums[1] += leading_of_group(group, round.lambda) * high;
  }
  const Quartic low = round.low.at(thread_index() & (round.low.size - 1));
  const Quartic totals[] = {sums[0] * low, sums[1] * low};
  write_block_totals(totals, args.totals);
}

// Two neighbouring threads share a group, a parent each. The even one sums the constant
// coefficient, and the odd one the leading. A warp stays in the loop together, for its exchanges.
// The grid is even, so that a thread's low weight never changes.
template <LayerForm Form, int NBound>
GYRE_DEVICE void bind_and_sum(const FractionRoundArgs& args) {
  const FractionRound& round = args.round;
  const bool is_odd = thread_index() % 2 != 0;
  const size_t n_parents = 2 * round.n_groups();
  const size_t step = size_t{grid_size()} << kLogLowGroups;
  Quartic sum{};
  for (size_t parent = global_index(); parent - thread_index() % 32 < n_parents; parent += step) {
    const Quartic high = round.high.at(parent / 2 >> kLogLowGroups);
    Fraction children[2];
    load_bound<Form, NBound>(round, parent, children);
    if (parent < n_parents && round.out.size != 0) store_nodes(children, round.out, 2 * parent);
    GYRE_UNROLL
    for (Fraction& child : children) {
      GYRE_UNROLL
      for (size_t k = 0; k < 8; ++k) {
        BabyBear& word = plane_of(child, k);
        const BabyBear other{swap_in_warp(word.value, 1)};
        if (is_odd) word = word - other;
      }
    }
    const Quartic term = batched_parent(children[0], children[1], round.lambda) * high;
    if (parent < n_parents) sum += term;
  }
  sum *= round.low.at(global_index() / 2 & (round.low.size - 1));
  const Quartic totals[] = {is_odd ? Quartic{} : sum, is_odd ? sum : Quartic{}};
  write_block_totals(totals, args.totals);
}

// A node's *halves* are its denominator and its numerator, in the order of their planes.
GYRE_DEVICE PlanesView half_of(PlanesView nodes, uint32_t half) {
  return {nodes.plane(size_t{4} * half), nodes.stride, nodes.size};
}

// With the count known, all loads are under way before the first is needed.
template <uint32_t Count>
GYRE_DEVICE Quartic bind_stored_half(const FractionBinding& binding, size_t index, uint32_t half) {
  const PlanesView planes = half_of(binding.in.planes, half);
  const Quartic padding = half == 0 ? binding.in.padding : Quartic{};
  Quartic values[Count];
  GYRE_UNROLL
  for (uint32_t i = 0; i < Count; ++i) {
    const size_t source = binding.source_of(index, i);
    values[i] = source < planes.size ? planes.at(source) : padding;
  }
  if (Count == 1) return values[0];
  QuarticSum sum;
  GYRE_UNROLL
  for (uint32_t i = 0; i < Count; ++i) {
    sum.add(values[i], binding.weights[i]);
    sum.make_room();
  }
  return sum.total();
}

GYRE_DEVICE Quartic bound_half(const FractionBinding& binding, size_t index, uint32_t half) {
  if (binding.in.form != kNodes) {
    const Fraction node = binding.bound_node(index);
    return half == 0 ? node.denominator : node.numerator;
  }
  static_assert(kMostGridVariables == 4);
  switch (binding.n_variables) {
    case 0: return bind_stored_half<1>(binding, index, half);
    case 1: return bind_stored_half<2>(binding, index, half);
    case 2: return bind_stored_half<4>(binding, index, half);
    case 3: return bind_stored_half<8>(binding, index, half);
    default: return bind_stored_half<16>(binding, index, half);
  }
}

GYRE_DEVICE void bind_into_shared(const FractionBinding& binding, size_t first, PlanesView shared) {
  const auto n_nodes = static_cast<uint32_t>(shared.size);
  for (uint32_t task = thread_index(); task < 2 * n_nodes; task += block_size()) {
    const uint32_t half = task / n_nodes;
    const uint32_t node = task % n_nodes;
    const Quartic value = bound_half(binding, first + node, half);
    half_of(shared, half).set(node, value);
    if (first + node < binding.out.size) half_of(binding.out, half).set(first + node, value);
  }
}

GYRE_DEVICE void finish_tally(const Tally& tally, uint32_t n_words) {
  fence();
  sync_block();
  if (thread_index() == 0) {
    shared_words()[0] = static_cast<uint32_t>(atomic_add(tally.n_finished, 1) + 1 == grid_size());
  }
  sync_block();
  if (shared_words()[0] == 0) return;
  fence();
  for (uint32_t word = thread_index(); word < n_words; word += block_size()) {
    tally.totals[word] = BabyBear::reduce(atomic_take(tally.sums + word));
  }
  if (thread_index() == 0) atomic_take(tally.n_finished);
}

}  // namespace

GYRE_KERNEL(gyre_fractions_add_nodes, kOnNodes.add) { add_fractions<kNodes>(args); }
GYRE_KERNEL(gyre_fractions_sum_nodes, kOnNodes.sum) { sum_unbound<kNodes>(args); }
GYRE_KERNEL(gyre_fractions_bind_nodes, kOnNodes.bind_once) { bind_and_sum<kNodes, 1>(args); }

GYRE_KERNEL(gyre_fractions_add_leaves, kOnLeaves.add) { add_fractions<kLeaves>(args); }
GYRE_KERNEL(gyre_fractions_sum_leaves, kOnLeaves.sum) { sum_unbound<kLeaves>(args); }
GYRE_KERNEL(gyre_fractions_bind_leaves, kOnLeaves.bind_once) { bind_and_sum<kLeaves, 1>(args); }
GYRE_KERNEL(gyre_fractions_bind_leaves_twice, kOnLeaves.bind_twice) {
  bind_and_sum<kLeaves, 2>(args);
}

GYRE_KERNEL(gyre_fractions_add_parents, kOnParents.add) { add_fractions<kParentsOfLeaves>(args); }
GYRE_KERNEL(gyre_fractions_sum_parents, kOnParents.sum) { sum_unbound<kParentsOfLeaves>(args); }
GYRE_KERNEL(gyre_fractions_bind_parents, kOnParents.bind_once) {
  bind_and_sum<kParentsOfLeaves, 1>(args);
}
GYRE_KERNEL(gyre_fractions_bind_parents_twice, kOnParents.bind_twice) {
  bind_and_sum<kParentsOfLeaves, 2>(args);
}

GYRE_KERNEL(gyre_fractions_add_grandparents, kOnGrandparents.add) {
  add_fractions<kGrandparentsOfLeaves>(args);
}
GYRE_KERNEL(gyre_fractions_sum_grandparents, kOnGrandparents.sum) {
  sum_unbound<kGrandparentsOfLeaves>(args);
}
GYRE_KERNEL(gyre_fractions_bind_grandparents, kOnGrandparents.bind_once) {
  bind_and_sum<kGrandparentsOfLeaves, 1>(args);
}

GYRE_KERNEL(gyre_fractions_bind_variables, kBindVariables) {
  const uint32_t half = global_index() < args.out.size ? 0 : 1;
  const size_t index = global_index() - half * args.out.size;
  if (index < args.out.size) half_of(args.out, half).set(index, bound_half(args, index, half));
}

GYRE_KERNEL(gyre_fractions_sum_grid, kSumGrid) {
  const FractionGrid& grid = args.grid;
  const uint32_t n_points = n_grid_points(grid.n_variables);
  const uint32_t n_side_by_side = kGridThreads / n_points;
  const uint32_t log_group = grid.n_variables + 1;
  const uint32_t own = thread_index() / n_points;
  const GridPoint point(thread_index() % n_points);
  const PlanesView shared{shared_words(), kMostGridNodes, size_t{n_side_by_side} << log_group};
  const auto node_at = [&](uint32_t index) {
    const uint32_t node = own << log_group | index;
    return Fraction{half_of(shared, 1).at(node), half_of(shared, 0).at(node)};
  };
  Quartic sum{};
  for (size_t first = size_t{block_index()} * n_side_by_side; first < grid.n_groups();
       first += size_t{grid_size()} * n_side_by_side) {
    bind_into_shared(args.binding, first << log_group, shared);
    sync_block();
    if (own < n_side_by_side && first + own < grid.n_groups()) {
      sum += grid.term(first + own, point, node_at);
    }
    sync_block();
  }
  store_words<4>(sum.coordinates, shared_words() + 4 * thread_index());
  sync_block();
  for (uint32_t word = thread_index(); word < 4 * n_points; word += block_size()) {
    uint64_t total = 0;
    for (uint32_t i = word; i < 4 * kGridThreads; i += 4 * n_points) total += shared_words()[i];
    atomic_add(args.tally.sums + word, total);
  }
  finish_tally(args.tally, 4 * n_points);
}

}  // namespace gyre::kernels
