#pragma once

// The devices' side of a sumcheck over the rows of many tables. The first round binds the rows of a
// chunk all at once, and each later one a bit of the chunk's index.

#include <span>
#include <vector>

#include "gyre/shard/sumcheck/local_sumcheck.hpp"

namespace gyre::shard {

std::unique_ptr<Program> prepare_sum(Rank& rank, tape::Tape tape);

// A column that is 1 on every 2^log_period-th row from the first, and 0 elsewhere. It lies like the
// columns `beside` it, which have either one period or few rows.
class IndicatorColumn {
 public:
  IndicatorColumn(Rank& rank, ConstPages beside, uint32_t log_period);

  ConstPages view() const { return {rows_.view(), paging_}; }

 private:
  Matrix rows_;
  Paging paging_;
};

// A round gives, for each table that has rows left and each of its summands and points in turn, the
// sum over the rows with the weights eq(point, ·). A table shorter than the tallest takes the first
// of those weights.
//
// The ranks add up their sums over the tables that are split, until their pages are used up.
class RowSumcheck {
 public:
  // The tables fall in height, and the point has a coordinate for each later round.
  RowSumcheck(Rank& rank, Paging paging, uint32_t log_chunk, std::vector<SummedTable> tables,
              std::span<const Quartic> point);

  // The matrix takes a chunk to its values at the points.
  std::vector<Quartic> first_round(std::span<const BabyBear> extension);
  void bind_chunks(std::span<const Quartic> weights);

  // A later round is evaluated at the points 0, 2, 3, ...
  std::vector<Quartic> next_round();
  void bind(const Quartic& challenge);

  // After the last round, the value of each table's input columns.
  std::vector<Quartic> inputs_at_point();

 private:
  // The tables that are split over the ranks, or those that are not.
  struct Share {
    LocalSumcheck sumcheck;
    Quartic scale;             // The factor that its rows' weights lack.
    uint32_t n_shared_rounds;  // Those left in which the ranks add up their sums.
  };

  template <class Round>
  std::vector<Quartic> totals_of(Round round);

  Rank& rank_;
  std::span<const Quartic> point_;
  std::vector<Matrix> next_rows_;  // Until the chunks are bound.
  std::vector<Share> shares_;
};

}  // namespace gyre::shard
