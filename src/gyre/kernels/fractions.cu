#include "gyre/kernels/fractions.hpp"
#include "gyre/kernels/totals.hpp"

namespace gyre::kernels {
namespace {

using Leaf = FractionOf<BabyBear, BabyBear>;

// Planes have room up to a multiple of eight nodes, so a load may pass their end. What it finds
// there is replaced.
template <class Node, int Count>
GYRE_DEVICE void load_nodes(const FractionsView& view, size_t first, Node (&nodes)[Count]) {
  GYRE_UNROLL
  for (size_t k = 0; k < sizeof(Node) / sizeof(BabyBear); ++k) {
    BabyBear words[Count];
    load_words<Count>(words, view.planes.plane(k) + first);
    GYRE_UNROLL
    for (int i = 0; i < Count; ++i) plane_of(nodes[i], k) = words[i];
  }
  if (first + Count <= view.planes.size) return;
  GYRE_UNROLL
  for (int i = 0; i < Count; ++i) {
    if (first + i >= view.planes.size) nodes[i] = {{}, view.padding};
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

template <class Node>
GYRE_DEVICE void add_fractions(const AddFractionsArgs& args) {
  const size_t first = 2 * global_index();
  if (first >= args.parents.size) return;
  Node children[4];
  load_nodes(args.children, 2 * first, children);
  Fraction parents[] = {parent_of(children[0], children[1]), parent_of(children[2], children[3])};
  store_nodes(parents, args.parents, first);
}

template <class Node, bool Binds>
GYRE_DEVICE QuadraticEnds ends_at(const FractionRound& round, size_t index) {
  Node nodes[Binds ? 8 : 4];
  load_nodes(round.in, (Binds ? 8 : 4) * index, nodes);
  if constexpr (Binds) {
    Fraction group[4];
    bind_groups(nodes, round.challenge, group);
    store_nodes(group, round.out, 4 * index);
    return ends_of_group(group, round.lambda);
  } else {
    return ends_of_group(nodes, round.lambda);
  }
}

template <class Node, bool Binds>
GYRE_DEVICE void sum_round(const FractionRoundArgs& args) {
  const FractionRound& round = args.round;
  const Quartic low = round.low.at(thread_index() & (round.low.size - 1));
  Quartic sums[2] = {};
  const size_t step = size_t{grid_size()} << kLogLowGroups;
  for (size_t index = global_index(); index < round.n_groups(); index += step) {
    const Quartic high = round.high.at(index >> kLogLowGroups);
    const QuadraticEnds ends = ends_at<Node, Binds>(round, index);
    const Multiplier by_high = Multiplier::from(high);
    sums[0] += ends.constant * by_high;
    sums[1] += ends.leading * by_high;
  }
  const Quartic totals[] = {sums[0] * low, sums[1] * low};
  write_block_totals(totals, args.totals);
}

}  // namespace

GYRE_KERNEL(gyre_fractions_add_leaves, kAddLeaves) { add_fractions<Leaf>(args); }
GYRE_KERNEL(gyre_fractions_add_nodes, kAddNodes) { add_fractions<Fraction>(args); }
GYRE_KERNEL(gyre_fractions_sum_leaves, kSumLeaves) { sum_round<Leaf, false>(args); }
GYRE_KERNEL(gyre_fractions_sum_nodes, kSumNodes) { sum_round<Fraction, false>(args); }
GYRE_KERNEL(gyre_fractions_bind_leaves, kBindLeaves) { sum_round<Leaf, true>(args); }
GYRE_KERNEL(gyre_fractions_bind_nodes, kBindNodes) { sum_round<Fraction, true>(args); }

GYRE_KERNEL(gyre_fractions_bind_variables, kBindVariables) {
  if (global_index() < args.out.size) args.write_node(global_index());
}

GYRE_KERNEL(gyre_fractions_sum_grid, kSumGrid) {
  const uint32_t n_points = n_grid_points(args.grid.n_variables);
  if (thread_index() < kGridThreads) {
    const GridPoint point(thread_index() % n_points);
    const size_t n_side_by_side = kGridThreads / n_points;
    Quartic sum{};
    for (size_t group = block_index() * n_side_by_side + thread_index() / n_points;
         group < args.grid.n_groups(); group += grid_size() * n_side_by_side) {
      sum += args.grid.term(group, point);
    }
    store_words<4>(sum.coordinates, shared_words() + 4 * thread_index());
  }
  sync_block();
  for (uint32_t word = thread_index(); word < 4 * n_points; word += block_size()) {
    uint64_t total = 0;
    for (uint32_t i = word; i < 4 * kGridThreads; i += 4 * n_points) total += shared_words()[i];
    atomic_add(args.totals + word, total);
  }
}

}  // namespace gyre::kernels
