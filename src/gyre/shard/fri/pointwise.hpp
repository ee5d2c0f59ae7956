#pragma once

// Work on columns of QM31 in which each row of the result needs only a few rows of the inputs.

#include <span>
#include <vector>

#include "gyre/shard/table.hpp"

namespace gyre::shard {

// Adds up tables of mixed heights, lifting the shorter ones. Give them in ascending order of
// height. Each must own its rows.
class LiftedSum {
 public:
  void add(Rank& rank, Table term);
  TableView view() const { return sum_.view(); }

 private:
  Table sum_;
};

// A fraction of math/quotient.hpp. Its combination is of columns of mixed heights, which are
// lifted.
struct QuotientTerm {
  std::vector<TableView> columns;
  std::vector<QM31> coefficients;
  QuotientLines lines{};
};

// The sum of the fractions at each point of the domain.
Table sum_fractions(Rank& rank, std::vector<QuotientTerm> fractions, Domain domain);

// One FRI fold: see Ops::fold.
Table fold(Rank& rank, TableView values, bool from_circle, const QM31& alpha);

}  // namespace gyre::shard
