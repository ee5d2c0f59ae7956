#pragma once

#include <array>
#include <limits>
#include <memory>
#include <span>
#include <vector>

#include "gyre/hal/program.hpp"
#include "gyre/math/fraction_grid.hpp"
#include "gyre/math/sumcheck.hpp"

namespace gyre {

// out[i] = seed[i mod its size] · Π factors, each by the next bit of i.
struct TensorProduct {
  uint32_t first_factor = 0;
  uint32_t n_factors = 0;
  PlanesView out{};
  bool rotates = false;  // Then element i goes to i + 1, wrapping around.
};

// Asks for the dot product of each column with the weights.
struct ColumnDot {
  ConstMatrixView columns{};
  ConstPlanesView weights{};
};

// The arguments of `bind_pairs`.
struct PairBinding {
  ConstPlanesView in{};
  BitWeights weights{};
  PlanesView out{};
};

struct ProgramSum {
  Program* program = nullptr;  // From `prepare_sum`.
  RowSum rows{};
};

// A witness is an integer that, at `position` of the state, makes the last word of the permuted
// rate a multiple of 2^n_bits.
struct WitnessJob {
  std::array<BabyBear, 16> state{};
  uint32_t position = 0;
  uint32_t n_bits = 0;
  // The range of witnesses to try. Each bound is a multiple of 512, or the modulus.
  uint32_t first = 0;
  uint32_t end = BabyBear::kModulus;
};

// The part of Ops that only SWIRL uses. Its words are of BabyBear, and its vectors of Quartic.
class SwirlOps {
 public:
  // Poseidon2. A layer of digests is a matrix of eight columns.

  // Row r's digest goes to row r rotated right by `log_fold` bits. For a codeword in bit-reversed
  // order, every layer of its tree then pairs the two halves of the one below.
  virtual void hash_codeword(ConstMatrixView codeword, uint32_t log_fold, MatrixView out) = 0;
  // `out` may be the first half of `children`.
  virtual void hash_halves(ConstMatrixView children, MatrixView out) = 0;
  // Fills a heap from its lowest layer, by `hash_halves`. The layer of n nodes starts at row n. A
  // *crown* is a tree's top, whose layers are too small to fill a GPU.
  static constexpr uint32_t kLogMostCrownLeaves = 14;
  virtual void hash_crown(MatrixView heap) {
    for (uint32_t log_nodes = heap.log_rows - 1; log_nodes > 0; --log_nodes) {
      hash_halves(heap.block(log_nodes, 1), heap.block(log_nodes - 1, 1));
    }
  }
  // The least witness that passes, or the modulus if none does.
  virtual uint32_t find_witness(const WitnessJob& job) = 0;

  // Linear algebra.

  // `matrix` has a row of 2^log_chunk entries for each output.
  virtual void map_chunks(uint32_t log_chunk, std::span<const BabyBear> matrix,
                          std::span<const ChunkMap> maps) = 0;
  // The seed's size is a power of two.
  virtual void tensor(std::span<const Quartic> seed, std::span<const BitWeights> factors,
                      std::span<const TensorProduct> products) = 0;
  virtual std::vector<Quartic> dot_columns(std::span<const ColumnDot> dots) = 0;
  // out[i] = if_zero · in[2i] + if_one · in[2i + 1].
  virtual void bind_pairs(ConstPlanesView in, const BitWeights& weights, PlanesView out) = 0;
  // Entry 2j + k is Σ a[2i + j] · b[2i + k].
  virtual std::array<Quartic, 4> multiply_pairs(ConstPlanesView a, ConstPlanesView b) = 0;
  // Binds two vectors, and multiplies the pairs of the results, whose size is even.
  virtual std::array<Quartic, 4> bind_and_multiply(const PairBinding& a, const PairBinding& b) {
    bind_pairs(a.in, a.weights, a.out);
    bind_pairs(b.in, b.weights, b.out);
    return multiply_pairs(a.out, b.out);
  }
  // sum[i] += Σ coefficient · point^i. Its size is a power of two.
  virtual void add_powers(std::span<const BabyBear> points, std::span<const Quartic> coefficients,
                          PlanesView sum) = 0;

  // Sumchecks.

  // Each parent is the sum of two neighbouring children. An odd last child is added to padding.
  virtual void add_fractions(const FractionsView& children, PlanesView parents) = 0;
  virtual QuadraticEnds sum_fraction_round(const FractionRound& round) = 0;
  virtual void bind_fractions(const FractionBinding& binding) = 0;
  // It binds first, and the grid is over what that gives.
  virtual std::vector<Quartic> sum_fraction_grid(const FractionBinding& binding,
                                                 const FractionGrid& grid) = 0;
  // Up to this size a layer's work costs less than the waits that a grid saves.
  virtual uint32_t log_most_grid_nodes() const { return 8; }
  // From this many leaves up, a tree's memory is dearer than making some of its nodes again.
  virtual size_t least_compact_leaves() const { return std::numeric_limits<size_t>::max(); }

  // For a tape that only adds, subtracts and multiplies, and whose inputs have no offset.
  virtual std::unique_ptr<Program> prepare_sum(tape::Tape tape) = 0;
  virtual std::vector<Quartic> sum_rows(RowForm form, std::span<const ProgramSum> sums,
                                        size_t n_totals) = 0;
  // The scratch memory that one batch of work should take, such as one call of `sum_rows`.
  virtual size_t batch_bytes() const = 0;

 protected:
  ~SwirlOps() = default;
};

}  // namespace gyre
