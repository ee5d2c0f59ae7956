#include "gyre/shard/sumcheck/vectors.hpp"

#include <algorithm>

namespace gyre::shard {
namespace {

uint32_t log_side(std::span<const BabyBear> square) { return floor_log2(square.size()) / 2; }

}  // namespace

std::vector<BitWeights> eq_factors(std::span<const Quartic> point) {
  return map_vector(point, [&](const Quartic& x) { return BitWeights{Quartic::one() - x, x}; });
}

OwnPoint own_point(const Rank& rank, Paging paging, std::span<const Quartic> point) {
  OwnPoint own;
  for (size_t bit = 0; bit < point.size(); ++bit) {
    if (bit < paging.log_page || bit >= paging.log_cycle()) {
      own.coordinates.push_back(point[bit]);
    } else {
      const bool is_set = (rank.index() >> (bit - paging.log_page) & 1) != 0;
      own.scale *= is_set ? point[bit] : Quartic::one() - point[bit];
    }
  }
  return own;
}

size_t TensorTables::request(size_t first_factor, size_t n_factors, bool rotates) {
  products_.push_back({static_cast<uint32_t>(first_factor),
                       static_cast<uint32_t>(n_factors),
                       {.size = size_t{1} << n_factors},
                       rotates});
  return products_.size() - 1;
}

void TensorTables::fill(Rank& rank, std::span<const BitWeights> factors) {
  if (products_.empty()) return;
  size_t size = 0;
  for (const TensorProduct& product : products_) size += padded_stride(product.out.size);
  values_ = make_vector(rank, size);
  size_t first = 0;
  for (TensorProduct& product : products_) {
    product.out = values_.view().slice(first, product.out.size);
    first += padded_stride(product.out.size);
  }
  rank.ops().tensor(std::array{Quartic::one()}, factors, products_);
}

Planes tensor(Rank& rank, std::span<const Quartic> seed, std::span<const BitWeights> factors) {
  Planes values = make_vector(rank, seed.size() << factors.size());
  const TensorProduct product{0, static_cast<uint32_t>(factors.size()), values.view()};
  rank.ops().tensor(seed, factors, {&product, 1});
  return values;
}

Planes own_eq(Rank& rank, Paging paging, std::vector<Quartic> seed,
              std::span<const Quartic> point) {
  if (paging.is_split()) paging.log_page -= floor_log2(seed.size());
  const OwnPoint own = own_point(rank, paging, point);
  for (Quartic& value : seed) value *= own.scale;
  return tensor(rank, seed, eq_factors(own.coordinates));
}

void LinearCombination::add(const uint32_t* column, const Quartic& coefficient) {
  columns_.push_back(column);
  coefficients_.push_back(coefficient);
}

void LinearCombination::add(const uint32_t* planes, size_t stride, const Quartic& coefficient) {
  const Multiplier by = Multiplier::from(coefficient);
  for (size_t i = 0; i < 4; ++i) {
    add(planes + i * stride, {{by.entry(0, i), by.entry(1, i), by.entry(2, i), by.entry(3, i)}});
  }
}

Combination LinearCombination::into(PlanesView out) const {
  return {columns_, words_of(coefficients_), out.as_matrix(0, floor_log2(out.size))};
}

void combine(Rank& rank, std::span<const Combination> combinations) {
  rank.ops().combine(Field::kBabyBear, combinations);
}

Planes combine(Rank& rank, const LinearCombination& combination, size_t size) {
  Planes sum = make_vector(rank, size);
  combine(rank, std::array{combination.into(sum.view())});
  return sum;
}

void ChunkMaps::run(Rank& rank, uint32_t log_chunk, std::span<const BabyBear> matrix) const {
  for (const auto& [form, maps] : by_form_) {
    const BabyBear scale = scale_of(form);
    rank.ops().map_chunks(
        log_chunk, map_vector(matrix, [scale](BabyBear entry) { return entry * scale; }), maps);
  }
}

ChunkMap map_in_order(uint32_t log_chunk, ConstMatrixView in, MatrixView out) {
  return {.in = in,
          .log_chunks = in.log_rows - log_chunk,
          .n_outputs = 1U << log_chunk,
          .out = out.data,
          .column_stride = out.stride,
          .output_stride = 1,
          .chunk_stride = size_t{1} << log_chunk};
}

void map_each_chunk(Rank& rank, std::span<const BabyBear> matrix, ConstMatrixView in,
                    MatrixView out) {
  const uint32_t log_chunk = log_side(matrix);
  rank.ops().map_chunks(log_chunk, matrix, std::array{map_in_order(log_chunk, in, out)});
}

std::vector<Matrix> transpose_chunks(Rank& rank, std::span<const BabyBear> matrix,
                                     std::span<const ConstMatrixView> tables) {
  const uint32_t log_chunk = log_side(matrix);
  std::vector<Matrix> results;
  std::vector<ChunkMap> maps;
  for (const ConstMatrixView& table : tables) {
    const MatrixView out =
        results
            .emplace_back(rank.pool_for(table.n_rows()), table.n_columns << log_chunk,
                          table.log_rows - log_chunk)
            .view();
    maps.push_back({.in = table,
                    .log_chunks = out.log_rows,
                    .n_outputs = 1U << log_chunk,
                    .out = out.data,
                    .column_stride = out.stride << log_chunk,
                    .output_stride = out.stride,
                    .chunk_stride = 1});
  }
  rank.ops().map_chunks(log_chunk, matrix, maps);
  return results;
}

std::vector<Quartic> dot_columns(Rank& rank, std::span<const ColumnDot> dots) {
  return rank.ops().dot_columns(dots);
}

std::vector<Quartic> evaluate_columns(Rank& rank, std::span<const ConstPages> tables,
                                      std::vector<Quartic> seed, std::span<const Quartic> point) {
  const Paging paging = tables.front().paging;
  const Planes weights = own_eq(rank, paging, std::move(seed), point);
  std::vector<ColumnDot> dots;
  dots.reserve(tables.size());
  for (const ConstPages& table : tables) dots.push_back({table.local, weights.view()});
  std::vector<Quartic> values = rank.ops().dot_columns(dots);
  if (paging.is_split()) rank.add_up(std::span(values));
  return values;
}

Quartic join_planes(std::span<const Quartic> dots, size_t first, size_t step) {
  Quartic sum = dots[first];
  for (size_t k = 1; k < 4; ++k) sum += dots[first + k * step] * quartic_basis(k);
  return sum;
}

void add_powers(Rank& rank, std::span<const BabyBear> points, std::span<const Quartic> coefficients,
                Planes& sum) {
  rank.ops().add_powers(points, coefficients, sum.view());
}

std::vector<Quartic> download(Rank& rank, std::span<const ConstPlanesView> vectors) {
  constexpr size_t kRunLength = 32;  // A GPU gathers its runs side by side.
  std::vector<WordRun> runs;
  for (size_t k = 0; k < 4; ++k) {
    for (const ConstPlanesView& vector : vectors) {
      for (size_t first = 0; first < vector.size; first += kRunLength) {
        const auto count = static_cast<uint32_t>(std::min(kRunLength, vector.size - first));
        runs.push_back({vector.plane(k) + first, 1, count});
      }
    }
  }
  const std::vector<uint32_t> words = rank.ops().gather(runs);
  const ConstPlanesView planes{words.data(), words.size() / 4, words.size() / 4};
  std::vector<Quartic> elements(planes.size);
  for (size_t i = 0; i < elements.size(); ++i) elements[i] = planes.at(i);
  return elements;
}

}  // namespace gyre::shard
