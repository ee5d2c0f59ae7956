#pragma once

#include <array>
#include <optional>

#include "gyre/shard/sumcheck/vectors.hpp"

namespace gyre::shard {

// The sumcheck of Σ value · weight, over two vectors that lie alike. The ranks hold pages of them
// until the pages are used up. A binding waits for the next round, whose pass it shares.
class ProductSumcheck {
 public:
  ProductSumcheck(Rank& rank, Planes values, Planes weights, Paging paging = {});

  // Ops::multiply_pairs, of the values and the weights.
  std::array<Quartic, 4> next_round();
  // Ops::bind_pairs. It follows a round.
  void bind(const BitWeights& of_values, const BitWeights& of_weights);
  // Drops all but so many elements of the bound vectors, which must not be split.
  void keep_first(size_t size) { own_size_ = size; }

  // After either, every rank has both vectors whole.
  const Planes& values() { return whole()[0]; }
  Planes& weights() { return whole()[1]; }

 private:
  struct Binding {
    std::array<Planes, 2> unbound;
    std::array<PairBinding, 2> pairs;
  };

  // Replaces the vectors with uninitialised ones, which the result is to fill.
  Binding take_binding(std::array<BitWeights, 2> weights);
  std::array<Planes, 2>& whole();

  Rank& rank_;
  std::array<Planes, 2> own_;
  std::optional<std::array<BitWeights, 2>> pending_;
  // As they will be once the pending binding is applied.
  size_t own_size_;
  Paging paging_;
};

}  // namespace gyre::shard
