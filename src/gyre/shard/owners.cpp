#include "gyre/shard/owners.hpp"

#include "gyre/shard/blocks.hpp"
#include "gyre/shard/pipeline.hpp"

namespace gyre::shard {

std::vector<Piece> share_columns(const Rank& rank, size_t first, size_t count) {
  std::vector<Piece> pieces;
  for (size_t i = 0; i < rank.n_ranks(); ++i) {
    pieces.push_back({first, (count + rank.n_ranks() - 1 - i) / rank.n_ranks()});
    first += pieces.back().n_columns;
  }
  return pieces;
}

Owners::Owners(const Rank& rank, size_t n_columns, uint32_t log_rows, size_t most)
    : rank_(rank),
      n_columns_(n_columns),
      batch_(rank.n_ranks() *
             columns_in_leg(rank, divide_up(n_columns, rank.n_ranks()), log_rows, most)) {}

bool suits_owners(const Rank& rank, TableView values, uint32_t log_rows) {
  const Cut& cut = values.storage->cut;
  const bool is_in_bands = cut.log_ranks != 0 && values.part.log_count <= cut.log_bands;
  const size_t n_columns = values.n_columns();
  return is_in_bands && !values.is_recomputed() && !rank.strategy().is_lean() &&
         (n_columns % rank.n_ranks() == 0 || n_columns > size_t{3} * rank.n_ranks()) &&
         sizeof(uint32_t) << (log_rows + 1) <= rank.ops().batch_bytes();
}

// While a rank transforms one leg, the next arrives and the one before leaves.
void extend_by_owners(Rank& rank, ConstPages values, Domain domain, Pages result) {
  const Owners owners(rank, values.local.n_columns, result.log_rows(),
                      columns_in_batch(rank, result.log_rows() + 2));
  Matrix arrived;
  Matrix extended;
  const auto extend_arrived = [&] {
    const ConstMatrixView in = arrived.view();
    if (in.n_columns == 0) return;
    extended = Matrix(rank.ops().pool(), in.n_columns, result.log_rows());
    transform(rank, {.in = in, .from = domain, .evaluates = true, .out = extended.view()});
  };
  for (size_t step = 0; step < owners.n_legs() + 2; ++step) {
    rank.check_stop();
    Transfers transfers(rank);
    Matrix arriving;
    const Matrix leaving = std::exchange(extended, {});
    if (step < owners.n_legs()) {
      const std::vector<Piece> pieces = owners.pieces_in(step);
      arriving = Matrix(rank.ops().pool(), pieces[rank.index()].n_columns, values.log_rows());
      transfers.add_gather(values, pieces, arriving.view());
    }
    if (step >= 2) transfers.add_scatter(leaving.view(), owners.pieces_in(step - 2), result);
    if (step == 1 && owners.n_legs() == 1) {
      extend_arrived();
    } else {
      transfers.exchange({extend_arrived});
    }
    arrived = std::move(arriving);
  }
}

}  // namespace gyre::shard
