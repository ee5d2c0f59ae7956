#pragma once

#include <optional>
#include <span>

#include "gyre/shard/sumcheck/fraction_tree.hpp"

namespace gyre::shard {

// One layer of GKR: the sumcheck of Σ eq(point, y) · (numerator + λ · denominator of parent y),
// where each parent is computed from its two children. The ranks add up their sums while their
// pages last, and then each goes on with the whole layer.
class LayerSumcheck {
 public:
  LayerSumcheck(Rank& rank, FractionLayer children, std::span<const Quartic> point,
                const Quartic& lambda);

  // The round's polynomial, without the eq of this round's variable or of those that are bound.
  QuadraticEnds next_round();
  void bind(const Quartic& challenge);
  // The two children at the bound point, after the last round.
  std::array<Fraction, 2> children() const { return {layer_.on_host[0], layer_.on_host[1]}; }

 private:
  QuadraticEnds round_on_device();
  QuadraticEnds round_on_host() const;
  void bind_on_host(const Multiplier& challenge);

  Rank& rank_;
  FractionLayer layer_;
  std::span<const Quartic> point_;
  OwnPoint own_point_;
  size_t n_shared_rounds_ = 0;
  Multiplier lambda_;
  TensorTables weights_;  // A low and a high table for each round.
  size_t round_ = 0;
  std::optional<Multiplier> challenge_;  // Not yet applied on the device.
};

}  // namespace gyre::shard
