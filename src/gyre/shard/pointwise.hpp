#pragma once

// Work in which each row of the result needs only a few rows of the inputs.

#include <memory>
#include <span>

#include "gyre/shard/table.hpp"

namespace gyre::shard {

std::unique_ptr<Program> prepare(Rank& rank, tape::Tape tape, uint32_t log_rows);

// Runs the program on the first 2^log_rows rows of the columns. Those are cut into as many equal
// blocks as there are sets of parameters: a power of two. See ProgramRun for `log_step`.
Table run_program(Rank& rank, Program& program, std::span<const TableView> columns,
                  std::span<const std::vector<M31>> parameters_by_block, uint32_t log_rows,
                  uint32_t log_step);

// Adds up tables of mixed heights, lifting the shorter ones. Give them in ascending order of
// height.
class LiftedSum {
 public:
  void add(Rank& rank, Table term);
  TableView view() const { return sum_.view(); }

 private:
  Table sum_;
};

// Of the first 2^log_rows rows.
Table combine(Rank& rank, std::span<const TableView> columns, std::span<const QM31> coefficients,
              uint32_t log_rows);

struct QuotientTerm {
  TableView combination;
  QuotientLines lines{};
};

Table sum_fractions(Rank& rank, std::span<const QuotientTerm> fractions, Domain domain);

Table fold(Rank& rank, TableView values, bool from_circle, const QM31& alpha);

}  // namespace gyre::shard
