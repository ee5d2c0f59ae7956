#pragma once

// The devices' side of the stacking reduction's first round. It works on sums of columns, each of
// whose chunks is taken as a polynomial.

#include <span>
#include <vector>

#include "gyre/shard/sumcheck/vectors.hpp"

namespace gyre::shard {

// Σ weight · column, over columns of one height that lie alike.
class ColumnSum {
 public:
  void add(ConstPages columns, WordForm form, std::span<const Quartic> weights);

 private:
  friend class ChunkSums;

  LinearCombination terms_;
  uint32_t log_rows_ = 0;
  Paging paging_;
};

class ChunkSums {
 public:
  // The sums fall in height. The matrix takes a chunk to its coefficients, and the point has a
  // coordinate for each bit of the tallest one's chunks.
  ChunkSums(Rank& rank, std::span<const ColumnSum* const> sums, std::span<const BabyBear> matrix,
            std::span<const Quartic> point);

  // Returns two polynomials' coefficients for each sum. With chunk(x) the polynomial of chunk x,
  // they are Σ chunk(x) · eq(point, x) and Σ chunk(x) · eq(point, x - 1).
  std::vector<Quartic> weighted_chunks();

  // For the sums of more than one chunk, one after another and whole on every rank.
  struct Bound {
    Planes values;  // Each chunk's polynomial at the challenge.
    Planes kernel;  // The two eqs, weighted.
  };

  // `eq_weights` has two for each sum: one for each of its eqs.
  Bound bind(std::span<const Quartic> challenge_powers, std::span<const Quartic> eq_weights);

 private:
  Rank& rank_;
  uint32_t log_chunk_;
  std::vector<Matrix> chunks_;   // Column k · 2^log_chunk + j has plane k of coefficient j.
  std::vector<Paging> pagings_;  // Of the chunks.
  TensorTables eqs_;             // Two for each sum.
};

}  // namespace gyre::shard
