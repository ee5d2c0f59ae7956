#pragma once

// Several rounds of a layer's sumcheck in one pass. Their sum is quadratic in each of k variables,
// so its values on the *grid* {0, 1, ∞}^k give all k rounds. At ∞ a variable stands for the leading
// coefficient. A point's number has a digit in base 3 for each variable, from the lowest.

#include "gyre/math/fractions.hpp"

namespace gyre {

inline constexpr uint32_t kMostGridVariables = 4;

GYRE_HD constexpr uint32_t n_grid_points(uint32_t n_variables) {
  uint32_t count = 1;
  for (uint32_t i = 0; i < n_variables; ++i) count *= 3;
  return count;
}

// The variables that are 1 at a point, and those that are ∞, as sets of bits.
struct GridPoint {
  uint32_t ones = 0;
  uint32_t infinite = 0;

  GYRE_HD constexpr explicit GridPoint(uint32_t number) {
    for (uint32_t bit = 1; number != 0; number /= 3, bit *= 2) {
      if (number % 3 == 1) ones |= bit;
      if (number % 3 == 2) infinite |= bit;
    }
  }
};

// Asks for Σ weight · (numerator + λ · denominator) at each point, over the groups that have a
// stored node. Here a group is the children of 2^k parents. Its weight is as in FractionRound.
struct FractionGrid {
  FractionsView in;
  uint32_t n_variables;
  Multiplier lambda;
  ConstPlanesView low;
  ConstPlanesView high;

  GYRE_HD size_t n_groups() const { return divide_up(in.size(), size_t{2} << n_variables); }

  // `node_at` gives the nodes of the group.
  template <class NodeAt>
  GYRE_HD Quartic term(size_t group, GridPoint point, NodeAt node_at) const {
    Fraction children[2] = {};
    // Each corner in turn is subtracted from all before it. In this order, which is Gray's, that
    // gives the signs of a difference in every infinite variable, but for one sign of the whole.
    // The parent does not see that one.
    uint32_t corner = 0;
    for (uint32_t turn = 0;;) {
      const uint32_t first = 2 * (point.ones | corner);
      children[0] = difference(node_at(first), children[0]);
      children[1] = difference(node_at(first + 1), children[1]);
      turn = (turn - point.infinite) & point.infinite;
      if (turn == 0) break;
      corner ^= turn & (0 - turn);
    }
    const Quartic weight = low.at(group % (1U << kLogLowGroups)) * high.at(group >> kLogLowGroups);
    return batched_parent(children[0], children[1], lambda) * weight;
  }
};

// Binds the parents' lowest k variables. With none, it has nothing to write.
struct FractionBinding {
  FractionsView in;
  uint32_t n_variables;
  Multiplier weights[1U << kMostGridVariables];  // eq(challenges, ·).
  PlanesView out;                                // Two nodes for each group.

  // Where the i-th of the nodes that make a bound one lies.
  GYRE_HD size_t source_of(size_t index, uint32_t i) const {
    return 2 * (index / 2 << n_variables | i) + index % 2;
  }

  GYRE_HD Fraction bound_node(size_t index) const {
    QuarticSum numerator;
    QuarticSum denominator;
    for (uint32_t i = 0; i >> n_variables == 0; ++i) {
      const Fraction node = in.at(source_of(index, i));
      numerator.add(node.numerator, weights[i]);
      denominator.add(node.denominator, weights[i]);
      numerator.make_room();
      denominator.make_room();
    }
    return {numerator.total(), denominator.total()};
  }
};

}  // namespace gyre
