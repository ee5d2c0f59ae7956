#include "gyre/shard/codeword.hpp"

#include <algorithm>

#include "gyre/shard/vectors.hpp"

namespace gyre::shard {

Table Codeword::encode(Rank& rank, ConstMatrixView columns, uint32_t log_size,
                       std::span<const BabyBear> chunk_matrix) {
  Table values(rank, columns.n_columns, log_size);
  const size_t batch = std::max<size_t>(1, rank.ops().batch_bytes() / 16 >> columns.log_rows);
  for (size_t first = 0; first < columns.n_columns; first += batch) {
    const size_t count = std::min(batch, columns.n_columns - first);
    ConstMatrixView coefficients = columns.columns(first, count);
    Matrix mapped;
    if (!chunk_matrix.empty()) {
      mapped = Matrix(rank.ops().pool(), count, columns.log_rows);
      map_each_chunk(rank, chunk_matrix, coefficients, mapped.view());
      coefficients = mapped.view();
    }
    rank.ops().transform({.in = coefficients,
                          .evaluates = true,
                          .out = values.local_rows().columns(first, count),
                          .field = Field::kBabyBear});
  }
  return values;
}

Codeword::Codeword(Rank& rank, Table encoded, uint32_t log_fold)
    : values_(std::move(encoded)),
      heap_(rank, kDigestWords, values_.view().log_rows() - log_fold + 1),
      log_fold_(log_fold) {
  const uint32_t log_rows = values_.view().log_rows();
  Matrix digests(rank.ops().pool(), kDigestWords, log_rows);
  rank.ops().hash_codeword(values_.view().local, log_fold, digests.view());
  MatrixView children = digests.view();
  for (uint32_t log_nodes = log_rows; log_nodes-- > 0;) {
    const MatrixView parents = log_nodes > log_rows - log_fold
                                   ? children.block(log_nodes, 0)
                                   : heap_.local_rows().block(log_nodes, 1);
    rank.ops().hash_halves(children, parents);
    children = parents;
  }
  Openings openings;
  Openings::Ticket ticket = openings.new_ticket();
  openings.request(ticket, heap_.view(), 1);
  openings.fetch(rank);
  std::ranges::copy(openings.read<BabyBear>(ticket), root_.begin());
}

Openings::Ticket Codeword::request_rows(Openings& openings, uint32_t leaf) const {
  const uint32_t log_rows = values_.view().log_rows();
  Openings::Ticket ticket = openings.new_ticket();
  for (uint32_t i = 0; i < 1U << log_fold_; ++i) {
    openings.request(ticket, values_.view(),
                     reverse_bits(leaf + (i << (log_rows - log_fold_)), log_rows));
  }
  return ticket;
}

Openings::Ticket Codeword::request_path(Openings& openings, uint32_t leaf) const {
  Openings::Ticket ticket = openings.new_ticket();
  for (uint32_t log_nodes = heap_.view().log_rows() - 1; log_nodes > 0; --log_nodes, leaf /= 2) {
    openings.request(ticket, heap_.view(), (1U << log_nodes) + reverse_bits(leaf ^ 1, log_nodes));
  }
  return ticket;
}

}  // namespace gyre::shard
