#pragma once

// LogUp's tree of fractions. Every layer is kept until its sumcheck, and its padding never is. A
// layer or a round with few nodes is the host's, where it costs less than a launch.

#include <optional>
#include <span>
#include <vector>

#include "gyre/shard/vectors.hpp"

namespace gyre::shard {

struct FractionLayer {
  uint32_t log_size = 0;  // With the padding.
  Planes planes;
  FractionsView view{};
  std::vector<Fraction> on_host;  // Instead of those two.
};

// A tape whose outputs are, for each of some interactions, a leaf's five planes.
struct LeafRun {
  Program* program = nullptr;
  std::span<const uint32_t* const> columns;
  std::span<const BabyBear> parameters;
  uint32_t log_rows = 0;
  uint64_t first_leaf = 0;
};

// The layers from the root's children down to the 2^depth leaves.
std::vector<FractionLayer> build_fraction_tree(Rank& rank, std::span<const LeafRun> runs,
                                               uint64_t n_leaves, uint32_t depth,
                                               const Quartic& padding);

// Of Σ eq(point, y) · (numerator + λ · denominator of parent y), given the children.
class LayerSumcheck {
 public:
  LayerSumcheck(Rank& rank, FractionLayer children, std::span<const Quartic> point,
                const Quartic& lambda);

  // Without the eq of this round's variable, or of those that are bound.
  QuadraticEnds next_round();
  void bind(const Quartic& challenge);
  // After the last round.
  std::array<Fraction, 2> children() const { return {layer_.on_host[0], layer_.on_host[1]}; }

 private:
  QuadraticEnds round_on_device();
  QuadraticEnds round_on_host() const;
  void bind_on_host(const Multiplier& challenge);

  Rank& rank_;
  FractionLayer layer_;
  std::span<const Quartic> point_;
  Multiplier lambda_;
  TensorTables weights_;  // A low and a high table for each round.
  size_t round_ = 0;
  std::optional<Multiplier> challenge_;  // Not yet applied on the device.
};

}  // namespace gyre::shard
