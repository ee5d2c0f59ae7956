#pragma once

#include <functional>
#include <span>
#include <vector>

#include "gyre/shard/sumcheck/fraction_tree.hpp"

namespace gyre::shard {

// One layer of GKR: the sumcheck of Σ eq(point, y) · (numerator + λ · denominator of parent y),
// where each parent is computed from its two children. The ranks add up their sums while their
// pages last, and then each goes on with the whole layer.
//
// A *pass* over the layer serves one round while the layer is large, and then several, from a grid:
// see math/fraction_grid.hpp.
class LayerSumcheck {
 public:
  // The first round's constant follows from the layer above, which spares half of that round's
  // work.
  LayerSumcheck(Rank& rank, FractionLayer children, std::span<const Quartic> point,
                const Quartic& lambda, const Quartic& first_constant);

  // The round's polynomial, without the eq of this round's variable or of those that are bound.
  QuadraticEnds next_round();
  void bind(const Quartic& challenge);
  // The two children at the bound point, after the last round.
  std::array<Fraction, 2> children() const { return {layer_.on_host[0], layer_.on_host[1]}; }

 private:
  bool is_shared(size_t round) const { return round < n_shared_rounds_; }
  uint32_t n_rounds_of_pass(size_t first_round) const;

  QuadraticEnds pass_for_round();
  void pass_for_grid(uint32_t n_variables);
  // The sum over the groups from `first_group` up, which are all padding.
  Quartic sum_of_padding(uint32_t n_variables, size_t first_group) const;
  void add_up(std::span<Quartic> sums) const;
  void apply_challenges();
  // Makes the layer the one that the challenges leave, which `bind` is to fill.
  void take_challenges(const std::function<void(const FractionBinding&)>& bind);

  QuadraticEnds round_from_grid() const;
  void bind_grid(const Quartic& challenge);
  QuadraticEnds round_on_host() const;
  void bind_on_host(const Multiplier& challenge);

  Rank& rank_;
  FractionLayer layer_;
  std::span<const Quartic> point_;
  OwnPoint own_point_;
  size_t n_shared_rounds_ = 0;
  Multiplier lambda_;
  Quartic first_constant_;
  TensorTables weights_;  // A low and a high table for each pass.
  size_t n_passes_ = 0;
  size_t round_ = 0;
  std::vector<Quartic> challenges_;  // Not yet applied on the device.
  std::vector<Quartic> grid_;        // Over the variables that its pass has left, if any.
};

}  // namespace gyre::shard
