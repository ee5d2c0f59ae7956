#pragma once

// The arithmetic of LogUp's tree of fractions, and of the sumcheck that ties a layer to its
// children. Written once over scalars and vectors of lanes. A leaf's numerator is in the base
// field.

#include "gyre/math/planes.hpp"

namespace gyre {

template <class T, class Numerator = QuarticOf<T>>
struct FractionOf {
  Numerator numerator;
  QuarticOf<T> denominator;
};

using Fraction = FractionOf<BabyBear>;
using Leaf = FractionOf<BabyBear, BabyBear>;

template <class T>
GYRE_HD T& plane_of(FractionOf<T>& node, size_t k) {
  return k < 4 ? node.denominator[k] : node.numerator[k - 4];
}

template <class T>
GYRE_HD T& plane_of(FractionOf<T, T>& leaf, size_t k) {
  return k < 4 ? leaf.denominator[k] : leaf.numerator;
}

GYRE_HD void store_if_inside(Fraction node, PlanesView planes, size_t index) {
  if (index >= planes.size) return;
  GYRE_UNROLL
  for (size_t k = 0; k < 8; ++k) planes.plane(k)[index] = plane_of(node, k).value;
}

template <class T, class N>
GYRE_HD FractionOf<T, N> difference(const FractionOf<T, N>& a, const FractionOf<T, N>& b) {
  return {a.numerator - b.numerator, a.denominator - b.denominator};
}

template <class T>
GYRE_HD FractionOf<T> parent_of(const FractionOf<T>& a, const FractionOf<T>& b) {
  const MultiplierOf<T> by_b = MultiplierOf<T>::from(b.denominator);
  QuarticSumOf<T> numerator;
  numerator.add(a.numerator, by_b);
  numerator.make_room();
  numerator.add(b.numerator, MultiplierOf<T>::from(a.denominator));
  return {numerator.total(), a.denominator * by_b};
}

template <class T>
GYRE_HD FractionOf<T> parent_of(const FractionOf<T, T>& a, const FractionOf<T, T>& b) {
  QuarticSumOf<T> numerator;
  numerator.add(a.numerator, b.denominator);
  numerator.add(b.numerator, a.denominator);
  return {numerator.total(), a.denominator * b.denominator};
}

// What a layer is to its planes. The layers just above the leaves take nearly as long to read as to
// compute, so they may borrow the leaves' planes.
enum class LayerForm { kNodes, kLeaves, kParentsOfLeaves, kGrandparentsOfLeaves };

// A node is the sum of 2^height entries of the planes.
GYRE_HD constexpr uint32_t height_of(LayerForm form) {
  if (form == LayerForm::kGrandparentsOfLeaves) return 2;
  return form == LayerForm::kParentsOfLeaves ? 1 : 0;
}

// A layer of the tree: four planes of denominators, and then the numerators' planes. Whatever lies
// beyond the planes' size is the fraction 0 / padding.
struct FractionsView {
  PlanesView planes;
  LayerForm form;
  Quartic padding;

  GYRE_HD size_t size() const { return divide_up(planes.size, size_t{1} << height_of(form)); }

  // The denominator of every node beyond the layer's size.
  GYRE_HD Quartic padding_of_nodes() const {
    Quartic product = padding;
    for (uint32_t i = 0; i < height_of(form); ++i) product *= product;
    return product;
  }

  GYRE_HD Fraction at(size_t index) const {
    if (form == LayerForm::kGrandparentsOfLeaves) {
      return parent_of(parent(2 * index), parent(2 * index + 1));
    }
    if (form == LayerForm::kParentsOfLeaves) return parent(index);
    if (form == LayerForm::kLeaves) {
      const Leaf node = leaf(index);
      return {Quartic::from(node.numerator), node.denominator};
    }
    if (index >= planes.size) return {Quartic{}, padding};
    return {PlanesView{planes.plane(4), planes.stride, planes.size}.at(index), planes.at(index)};
  }

  GYRE_HD Fraction parent(size_t index) const {
    return parent_of(leaf(2 * index), leaf(2 * index + 1));
  }

  GYRE_HD Leaf leaf(size_t index) const {
    if (index >= planes.size) return {BabyBear{}, padding};
    return {{planes.plane(4)[index]}, planes.at(index)};
  }
};

// The parent's numerator + λ · its denominator.
template <class T>
GYRE_HD QuarticOf<T> batched_parent(const FractionOf<T>& a, const FractionOf<T>& b,
                                    const Multiplier& lambda) {
  QuarticSumOf<T> sum;
  sum.add(a.numerator + a.denominator * lambda, MultiplierOf<T>::from(b.denominator));
  sum.make_room();
  sum.add(b.numerator, MultiplierOf<T>::from(a.denominator));
  return sum.total();
}

template <class T>
GYRE_HD QuarticOf<T> batched_parent(const FractionOf<T, T>& a, const FractionOf<T, T>& b,
                                    const Multiplier& lambda) {
  QuarticOf<T> batched = a.denominator * lambda;
  batched[0] = batched[0] + a.numerator;
  QuarticSumOf<T> sum;
  sum.add(batched, MultiplierOf<T>::from(b.denominator));
  sum.make_room();
  sum.add(b.numerator, a.denominator);
  return sum.total();
}

// The line through two values at 0 and 1, at a point.
template <class T>
GYRE_HD QuarticOf<T> line_at(const QuarticOf<T>& zero, const QuarticOf<T>& one,
                             const Multiplier& point) {
  return zero + (one - zero) * point;
}

template <class T>
GYRE_HD QuarticOf<T> line_at(const T& zero, const T& one, const Multiplier& point) {
  const T slope = one - zero;
  return {{zero + slope * T::splat(point.plain[0]), slope * T::splat(point.plain[1]),
           slope * T::splat(point.plain[2]), slope * T::splat(point.plain[3])}};
}

template <class T, class N>
GYRE_HD FractionOf<T> line_at(const FractionOf<T, N>& zero, const FractionOf<T, N>& one,
                              const Multiplier& point) {
  return {line_at(zero.numerator, one.numerator, point),
          line_at(zero.denominator, one.denominator, point)};
}

// A *group* is the four children of two neighbouring parents. Binding the parents' lowest variable
// makes one group of two.
template <class T, class N>
GYRE_HD void bind_groups(const FractionOf<T, N> (&nodes)[8], const Multiplier& challenge,
                         FractionOf<T> (&group)[4]) {
  GYRE_UNROLL
  for (size_t i = 0; i < 4; ++i) {
    group[i] = line_at(nodes[i / 2 * 4 + i % 2], nodes[i / 2 * 4 + i % 2 + 2], challenge);
  }
}

// The constant and leading coefficients of a round's quadratic in the lowest variable. The
// sumcheck's claim supplies the third.
template <class T>
struct QuadraticEndsOf {
  QuarticOf<T> constant;
  QuarticOf<T> leading;
};

using QuadraticEnds = QuadraticEndsOf<BabyBear>;

template <class T, class N>
GYRE_HD QuarticOf<T> leading_of_group(const FractionOf<T, N> (&group)[4],
                                      const Multiplier& lambda) {
  return batched_parent(difference(group[2], group[0]), difference(group[3], group[1]), lambda);
}

template <class T, class N>
GYRE_HD QuadraticEndsOf<T> ends_of_group(const FractionOf<T, N> (&group)[4],
                                         const Multiplier& lambda) {
  return {batched_parent(group[0], group[1], lambda), leading_of_group(group, lambda)};
}

inline constexpr uint32_t kLogLowGroups = 8;

// How many variables a round can bind on its way.
GYRE_HD constexpr uint32_t most_bound_in_round(LayerForm form) {
  return form == LayerForm::kLeaves || form == LayerForm::kParentsOfLeaves ? 2 : 1;
}

// One round: binds the lowest variables, and then sums weight · ends over the groups that have a
// stored node. Group g's weight is low[g mod 2^8] · high[g / 2^8].
struct FractionRound {
  FractionsView in;
  uint32_t n_bound;
  bool skips_constant;  // Its sum then means nothing. Only for a round that does not bind.
  Multiplier challenges[2];
  PlanesView out;  // The layer that binding leaves, with an even size. If empty, it is not kept.
  Multiplier lambda;
  ConstPlanesView low;
  ConstPlanesView high;

  GYRE_HD size_t n_groups() const { return divide_up(in.size(), size_t{4} << n_bound); }
};

}  // namespace gyre
