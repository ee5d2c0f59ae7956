#include "gyre/shard/owners.hpp"

#include "gyre/shard/blocks.hpp"
#include "gyre/shard/pipeline.hpp"

namespace gyre::shard {
namespace {

// Some columns of one table.
struct Share {
  const Extension* job;
  std::vector<Piece> pieces;
  Matrix own;  // First their values, and then their extensions.
};

using Leg = std::vector<Share>;

std::vector<Leg> legs_of(const Rank& rank, std::span<const Extension> extensions) {
  size_t n_words = 0;
  for (const Extension& job : extensions) {
    n_words += divide_up(job.result.local.n_columns, rank.n_ranks()) << job.result.log_rows();
  }
  const size_t leg_words = columns_in_leg(rank, n_words, 0, columns_in_batch(rank, 2));
  std::vector<Leg> legs;
  size_t room = 0;
  for (const Extension& job : extensions) {
    const uint32_t log_rows = job.result.log_rows();
    for (size_t first = 0; first < job.result.local.n_columns;) {
      if (room >> log_rows == 0) {
        legs.emplace_back();
        room = std::max(leg_words, size_t{1} << log_rows);
      }
      const size_t count =
          std::min(job.result.local.n_columns - first, (room >> log_rows) * rank.n_ranks());
      legs.back().push_back({&job, share_columns(rank, first, count)});
      room -= divide_up(count, rank.n_ranks()) << log_rows;
      first += count;
    }
  }
  return legs;
}

void extend_own(Rank& rank, Share& share) {
  const Extension& job = *share.job;
  const MatrixView in = share.own.view();
  if (in.n_columns == 0) return;
  if (job.rewrite) job.rewrite(share.pieces[rank.index()].first_column, in);
  Matrix extended(rank.ops().pool(), in.n_columns, job.result.log_rows());
  transform(rank, {.in = in, .from = job.domain, .evaluates = true, .out = extended.view()});
  share.own = std::move(extended);
}

}  // namespace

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
void extend_by_owners(Rank& rank, std::span<const Extension> extensions,
                      const std::function<void()>& meanwhile) {
  std::vector<Leg> legs = legs_of(rank, extensions);
  const auto leg_at = [&](size_t index) {
    return index < legs.size() ? std::span(legs[index]) : std::span<Share>();
  };
  for (size_t step = 0; !legs.empty() && step < legs.size() + 2; ++step) {
    rank.check_stop();
    Transfers transfers(rank);
    for (auto& [job, pieces, own] : leg_at(step)) {
      own = Matrix(rank.ops().pool(), pieces[rank.index()].n_columns, job->values.log_rows());
      transfers.add_gather(job->values, pieces, own.view());
    }
    for (auto& [job, pieces, own] : leg_at(step - 2)) {
      transfers.add_scatter(own.view(), pieces, job->result);
    }
    const auto extend_arrived = [&] {
      for (Share& share : leg_at(step - 1)) extend_own(rank, share);
      meanwhile();
    };
    if (step == 1 && legs.size() == 1) {
      extend_arrived();
    } else {
      transfers.exchange({extend_arrived});
    }
    for (auto& [job, pieces, own] : leg_at(step - 2)) {
      own = {};
      if (job->n_arrived == nullptr) continue;
      for (const Piece& piece : pieces) *job->n_arrived += piece.n_columns;
    }
  }
}

}  // namespace gyre::shard
