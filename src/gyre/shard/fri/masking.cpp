#include "gyre/shard/fri/masking.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "gyre/base/fail.hpp"
#include "gyre/shard/blocks.hpp"
#include "gyre/shard/owners.hpp"
#include "gyre/shard/transforms.hpp"

namespace gyre::shard {
namespace {

// Makes coefficients on one rank, a whole column at a time.
class Masker {
 public:
  Masker(Rank& rank, std::optional<TableView> values, const Mask& mask)
      : rank_(rank), values_(values), mask_(mask) {}

  // `out` begins with the column `first`.
  void fill(size_t first, Pages out) const {
    const size_t count = out.local.n_columns;
    if (!out.paging.is_split()) {
      const Rows rows = values_ ? fetch_whole(rank_, values_->columns(first, count)) : Rows{};
      return fill_whole(first, rows.view, out.local);
    }
    const std::vector<Piece> pieces = share_columns(rank_, 0, count);
    const Piece& own = pieces[rank_.index()];
    Matrix whole(rank_.ops().pool(), own.n_columns, mask_.log_size);
    Rows rows;
    if (const ConstPages pages = values_ ? pages_of(values_->columns(first, count)) : ConstPages{};
        pages.paging.is_split()) {
      rows.owned = Matrix(rank_.ops().pool(), own.n_columns, pages.log_rows());
      gather(rank_, pages, pieces, rows.owned.view());
      rows.view = rows.owned.view();
    } else if (values_) {
      rows.view = pages.local.columns(own.first_column, own.n_columns);
    }
    if (own.n_columns != 0) fill_whole(first + own.first_column, rows.view, whole.view());
    scatter(rank_, whole.view(), pieces, out);
  }

 private:
  void fill_whole(size_t first, ConstMatrixView rows, MatrixView out) const {
    const uint32_t n_kept = values_ ? 1U << rows.log_rows : 0;
    if (values_) {
      transform(rank_, {.in = rows,
                        .from = Domain::canonical(rows.log_rows),
                        .out = out.block(rows.log_rows, 0)});
    }
    rank_.ops().mask({mask_.key, mask_.stream, mask_.first_column + static_cast<uint32_t>(first),
                      n_kept, n_kept + mask_.n_random},
                     out);
  }

  Rank& rank_;
  std::optional<TableView> values_;
  const Mask& mask_;
};

Table extend(Rank& rank, const Masker& masker, size_t n_columns, uint32_t log_size,
             uint32_t log_blowup) {
  const Cut cut = rank.cut_for(log_size);
  const size_t batch = columns_in_batch(rank, log_size + 1) << cut.log_ranks;
  if (rank.recomputes(cut)) {
    Coefficients coefficients(Table(rank, n_columns, log_size, cut_of_coefficients(cut)));
    rank.for_each_batch(n_columns, batch, [&](size_t first, size_t count) {
      masker.fill(first, coefficients.pages().columns(first, count));
    });
    return evaluate(rank, coefficients.view(), log_size + log_blowup);
  }
  Table extension(rank, n_columns, log_size + log_blowup, cut.with_bands(log_blowup));
  rank.for_each_batch(n_columns, batch, [&](size_t first, size_t count) {
    Coefficients coefficients(Table(rank.ops().pool(), count, log_size, cut_of_coefficients(cut)));
    masker.fill(first, coefficients.pages());
    evaluate_into(rank, {coefficients.view()}, extension, first);
  });
  return extension;
}

}  // namespace

Table extend_masked(Rank& rank, TableView values, const Mask& mask, uint32_t log_blowup) {
  return extend(rank, Masker(rank, values, mask), values.n_columns(), mask.log_size, log_blowup);
}

Table extend_random(Rank& rank, size_t n_columns, const Mask& mask, uint32_t log_blowup) {
  return extend(rank, Masker(rank, std::nullopt, mask), n_columns, mask.log_size, log_blowup);
}

MaskKey draw_mask_key(Rank& rank) {
  MaskKey key{};
  if (const auto& fixed = rank.strategy().mask_key) {
    std::ranges::copy(*fixed, key.words);
    return key;
  }
  if (getentropy(key.words, sizeof key.words) != 0) {
    fail(ErrorCode::kDevice, "the system gave no randomness: {}", std::strerror(errno));
  }
  std::copy_n(rank.all_gather(key.words).begin(), std::size(key.words), key.words);
  return key;
}

std::vector<QM31> draw_elements(Rank& rank, const MaskKey& key, uint32_t stream, size_t count) {
  Matrix quads(rank.ops().pool(), count, 2);
  rank.ops().mask({key, stream, 0, 0, 4}, quads.view());
  const std::vector<uint32_t> words = rank.ops().download(quads.view());
  std::vector<QM31> elements(count);
  for (size_t i = 0; i < words.size(); ++i) elements[i / 4][i % 4] = M31{words[i]};
  return elements;
}

}  // namespace gyre::shard
