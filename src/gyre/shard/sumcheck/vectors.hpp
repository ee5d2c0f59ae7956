#pragma once

// Linear algebra on vectors of Quartic that stay on the device. SwirlOps defines the operations.

#include <array>
#include <span>
#include <vector>

#include "gyre/shard/pages.hpp"

namespace gyre::shard {

inline Planes make_vector(Rank& rank, size_t size) { return {rank.pool_for(size), size}; }

// The weights of eq(point, ·).
std::vector<BitWeights> eq_factors(std::span<const Quartic> point);

// A point, as it is for one rank's pages of a vector: eq(point, ·) there is `scale` times that of
// the coordinates that are left once those of the rank's bits are taken out.
struct OwnPoint {
  std::vector<Quartic> coordinates;
  Quartic scale = Quartic::one();
};

OwnPoint own_point(const Rank& rank, Paging paging, std::span<const Quartic> point);

// Tensor products of ranges of one list of factors, all made together.
class TensorTables {
 public:
  // Returns its number.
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
  // Of four planes, `stride` apart.
  void add(const uint32_t* planes, size_t stride, const Quartic& coefficient);
  void add(ConstPlanesView vector, const Quartic& coefficient) {
    add(vector.data, vector.stride, coefficient);
  }

  // It borrows from this. The size is a power of two.
  Combination into(PlanesView out) const;

 private:
  std::vector<const uint32_t*> columns_;
  std::vector<Quartic> coefficients_;
};

void combine(Rank& rank, std::span<const Combination> combinations);
Planes combine(Rank& rank, const LinearCombination& combination, size_t size);

// By a square matrix, keeping the rows' order.
void map_each_chunk(Rank& rank, std::span<const BabyBear> matrix, ConstMatrixView in,
                    MatrixView out);
// Output i of column c becomes column c · 2^log_chunk + i of the result, with a row for each chunk.
std::vector<Matrix> transpose_chunks(Rank& rank, std::span<const BabyBear> matrix,
                                     std::span<const ConstMatrixView> tables);

std::vector<Quartic> dot_columns(Rank& rank, std::span<const ColumnDot> dots);
// For each table's columns, with weights of its height that are the seed's product with eq(point,
// ·). The tables are of one height, and lie alike.
std::vector<Quartic> evaluate_columns(Rank& rank, std::span<const ConstPages> tables,
                                      std::vector<Quartic> seed, std::span<const Quartic> point);
// Given those of its four planes.
Quartic join_planes(std::span<const Quartic> dots, size_t first, size_t step);

Planes bind_pairs(Rank& rank, ConstPlanesView in, const BitWeights& weights);
std::array<Quartic, 4> multiply_pairs(Rank& rank, ConstPlanesView a, ConstPlanesView b);
void add_powers(Rank& rank, std::span<const BabyBear> points, std::span<const Quartic> coefficients,
                Planes& sum);

// One after another.
std::vector<Quartic> download(Rank& rank, std::span<const ConstPlanesView> vectors);

// A vector whose size is a power of two, of which the ranks hold pages until it is short.
class SharedVector {
 public:
  SharedVector() = default;
  explicit SharedVector(Planes own, Paging paging = {}) : own_(std::move(own)), paging_(paging) {}

  // Ops::bind_pairs, in place.
  void bind_pairs(Rank& rank, const BitWeights& weights);
  // With one that lies alike.
  std::array<Quartic, 4> multiply_pairs(Rank& rank, const SharedVector& other) const;

  // From then on every rank has all of it.
  Planes& whole(Rank& rank);

 private:
  Planes own_;
  Paging paging_;
};

}  // namespace gyre::shard
