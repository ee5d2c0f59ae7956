#include "gyre/shard/sumcheck/chunk_sums.hpp"

namespace gyre::shard {

void ColumnSum::add(ConstPages columns, WordForm form, std::span<const Quartic> weights) {
  log_rows_ = columns.local.log_rows;
  paging_ = columns.paging;
  for (size_t i = 0; i < weights.size(); ++i)
    terms_.add(columns.local.column(i), scaled(weights[i], form));
}

ChunkSums::ChunkSums(Rank& rank, std::span<const ColumnSum* const> sums,
                     std::span<const BabyBear> matrix, std::span<const Quartic> point)
    : rank_(rank), log_chunk_(floor_log2(matrix.size()) / 2) {
  size_t size = 0;
  for (const ColumnSum* sum : sums) size += size_t{1} << sum->log_rows_;
  Planes values = make_vector(rank, size);
  std::vector<Combination> combinations;
  std::vector<ConstMatrixView> views;
  size_t first = 0;
  for (const ColumnSum* sum : sums) {
    const PlanesView out = values.view().slice(first, size_t{1} << sum->log_rows_);
    views.push_back(combinations.emplace_back(sum->terms_.into(out)).out);
    first += out.size;
    const auto [log_ranks, log_page] = sum->paging_;
    pagings_.push_back(log_ranks == 0 ? Paging{} : Paging{log_ranks, log_page - log_chunk_});
    for (const bool rotates : {false, true}) {
      eqs_.request(0, sum->log_rows_ + log_ranks - log_chunk_, rotates);
    }
  }
  combine(rank, combinations);
  chunks_ = transpose_chunks(rank, matrix, views);
  values = {};
  eqs_.fill(rank, eq_factors(point));
}

std::vector<Quartic> ChunkSums::weighted_chunks() {
  std::vector<Planes> own_eqs;
  std::vector<RegionCopy> copies;
  std::vector<ColumnDot> dots;
  for (size_t i = 0; i < 2 * chunks_.size(); ++i) {
    ColumnDot& dot = dots.emplace_back(ColumnDot{chunks_[i / 2].view(), eqs_[i]});
    if (!pagings_[i / 2].is_split()) continue;
    const PlanesView own = own_eqs.emplace_back(make_vector(rank_, dot.columns.n_rows())).view();
    add_own_share(copies, rank_, pagings_[i / 2], eqs_[i], GlobalRow{0}, 4, own);
    dot.weights = own;
  }
  if (!copies.empty()) rank_.ops().copy(copies);
  const std::vector<Quartic> planes = dot_columns(rank_, dots);

  const size_t size = size_t{1} << log_chunk_;
  std::vector<Quartic> coefficients(dots.size() * size);
  for (size_t i = 0; i < coefficients.size(); ++i) {
    coefficients[i] = join_planes(planes, i / size * 4 * size + i % size, size);
  }
  rank_.add_up(std::span(coefficients).first(own_eqs.size() * size));
  return coefficients;
}

// Heights fall, so the sums that are split come first, and their pages make those of one vector.
ChunkSums::Bound ChunkSums::bind(std::span<const Quartic> challenge_powers,
                                 std::span<const Quartic> eq_weights) {
  size_t size = 0;
  size_t n_own = 0;
  for (size_t i = 0; i < chunks_.size() && eqs_[2 * i].size > 1; ++i) {
    size += eqs_[2 * i].size;
    if (pagings_[i].is_split()) n_own += chunks_[i].view().n_rows();
  }
  Bound bound{make_vector(rank_, size), make_vector(rank_, size)};
  Planes own = n_own == 0 ? Planes() : make_vector(rank_, n_own);
  std::vector<LinearCombination> terms(2 * chunks_.size());
  std::vector<Combination> combinations;
  for (size_t i = 0, first = 0; first < size; first += eqs_[i].size, i += 2) {
    const ConstMatrixView chunks = chunks_[i / 2].view();
    for (size_t j = 0; j < challenge_powers.size(); ++j) {
      terms[i].add(chunks.column(j), chunks.stride << log_chunk_, challenge_powers[j]);
    }
    terms[i + 1].add(eqs_[i], eq_weights[i]);
    terms[i + 1].add(eqs_[i + 1], eq_weights[i + 1]);
    const Paging paging = pagings_[i / 2];
    const PlanesView values = (paging.is_split() ? own : bound.values).view();
    combinations.push_back(terms[i].into(values.slice(first >> paging.log_ranks, chunks.n_rows())));
    combinations.push_back(terms[i + 1].into(bound.kernel.view().slice(first, eqs_[i].size)));
  }
  combine(rank_, combinations);
  if (n_own != 0) {
    replicate(rank_, pagings_[0], own.view(), 4,
              bound.values.view().slice(0, n_own * rank_.n_ranks()));
  }
  return bound;
}

}  // namespace gyre::shard
