#pragma once

// shard/sumcheck/ has the devices' side of SWIRL: its commitments, and the rounds of its sumchecks.
// The prover in swirl/prover/ keeps the transcript, and does what is small on the host.
//
//   chunk      2^log_chunk neighbouring rows, which a sumcheck's first round binds all at once.
//   bind       To fix a polynomial's lowest variable at a challenge, which halves its table.
//   eq         The multilinear polynomial that is 1 where two points of the hypercube are equal,
//              and 0 where they differ.
//   lie alike  Tables do if they have one height and paging, so a rank has the same rows of each.
//
// This file has linear algebra on vectors of Quartic. SwirlOps defines the operations.

#include <array>
#include <map>
#include <span>
#include <vector>

#include "gyre/shard/pages.hpp"

namespace gyre::shard {

inline Planes make_vector(Rank& rank, size_t size) { return {rank.pool_for(size), size}; }

// The weights of eq(point, ·).
std::vector<BitWeights> eq_factors(std::span<const Quartic> point);

// A point as one rank sees it. The bits of an index that select the rank are the same on all of its
// pages, so there eq(point, ·) is `scale` times eq(coordinates, ·), with those bits left out.
struct OwnPoint {
  std::vector<Quartic> coordinates;
  Quartic scale = Quartic::one();
};

OwnPoint own_point(const Rank& rank, Paging paging, std::span<const Quartic> point);

// Tensor products of ranges of one list of factors, all made together.
class TensorTables {
 public:
  // Returns the table's number.
  size_t request(size_t first_factor, size_t n_factors, bool rotates = false);
  void fill(Rank& rank, std::span<const BitWeights> factors);

  ConstPlanesView operator[](size_t number) const { return products_[number].out; }

 private:
  std::vector<TensorProduct> products_;
  Planes values_;
};

Planes tensor(Rank& rank, std::span<const Quartic> seed, std::span<const BitWeights> factors);
// This rank's pages of the seed's tensor product with eq(point, ·). A page holds the seed.
Planes own_eq(Rank& rank, Paging paging, std::vector<Quartic> seed, std::span<const Quartic> point);

// Σ coefficient · column, a term at a time.
class LinearCombination {
 public:
  void add(const uint32_t* column, const Quartic& coefficient);
  // Adds a vector whose four planes are `stride` apart.
  void add(const uint32_t* planes, size_t stride, const Quartic& coefficient);
  void add(ConstPlanesView vector, const Quartic& coefficient) {
    add(vector.data, vector.stride, coefficient);
  }

  // The result borrows from this object. The size of `out` is a power of two.
  Combination into(PlanesView out) const;

 private:
  std::vector<const uint32_t*> columns_;
  std::vector<Quartic> coefficients_;
};

void combine(Rank& rank, std::span<const Combination> combinations);
Planes combine(Rank& rank, const LinearCombination& combination, size_t size);

// A trace that is read where it lies may hold plain integers. Taken as words, those are too small
// by a factor, which each reader of such columns makes up for.
enum class WordForm { kMontgomery, kIntegers };

inline BabyBear scale_of(WordForm form) {
  return form == WordForm::kIntegers ? BabyBear::from(BabyBear::kRadix) : BabyBear::one();
}

inline Quartic scaled(const Quartic& x, WordForm form) {
  return form == WordForm::kIntegers ? x * scale_of(form) : x;
}

// The maps of one matrix, over columns of either form.
class ChunkMaps {
 public:
  void add(const ChunkMap& map, WordForm form) { by_form_[form].push_back(map); }
  void run(Rank& rank, uint32_t log_chunk, std::span<const BabyBear> matrix) const;

 private:
  std::map<WordForm, std::vector<ChunkMap>> by_form_;
};

// The map of a square matrix that keeps the rows' order.
ChunkMap map_in_order(uint32_t log_chunk, ConstMatrixView in, MatrixView out);
// Multiplies each chunk by a square matrix, and keeps the rows' order.
void map_each_chunk(Rank& rank, std::span<const BabyBear> matrix, ConstMatrixView in,
                    MatrixView out);
// Output i of column c becomes column c · 2^log_chunk + i of the result, with a row for each chunk.
std::vector<Matrix> transpose_chunks(Rank& rank, std::span<const BabyBear> matrix,
                                     std::span<const ConstMatrixView> tables);

std::vector<Quartic> dot_columns(Rank& rank, std::span<const ColumnDot> dots);
// The dot product of each table's columns with the tensor product of the seed and eq(point, ·). The
// tables lie alike.
std::vector<Quartic> evaluate_columns(Rank& rank, std::span<const ConstPages> tables,
                                      std::vector<Quartic> seed, std::span<const Quartic> point);
// A vector's dot product, from those of its four planes, which are `step` apart in `dots`.
Quartic join_planes(std::span<const Quartic> dots, size_t first, size_t step);

void add_powers(Rank& rank, std::span<const BabyBear> points, std::span<const Quartic> coefficients,
                Planes& sum);

// Returns the vectors' elements, one vector after another.
std::vector<Quartic> download(Rank& rank, std::span<const ConstPlanesView> vectors);

}  // namespace gyre::shard
