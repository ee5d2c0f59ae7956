#pragma once

// The device's side of a sumcheck over the rows of many tables. The first round binds the rows of a
// chunk all at once, and each later one a bit of the chunk's index. Tables share every launch.

#include <span>
#include <vector>

#include "gyre/shard/vectors.hpp"

namespace gyre::shard {

std::unique_ptr<Program> prepare_sum(Rank& rank, tape::Tape tape);

// A column that is 1 on every 2^log_period-th row from the first, and 0 elsewhere. It has one
// period, or few rows.
Matrix indicator_column(Rank& rank, uint32_t log_rows, uint32_t log_period);

struct InputColumns {
  ConstMatrixView columns{};
  bool is_next = false;
};

// Σ weight · output, over the outputs of some tapes.
struct Summand {
  std::span<const std::unique_ptr<Program>> programs;
  std::span<const Quartic> weights;
  uint32_t n_first_points = 0;
  uint32_t n_later_points = 0;
};

struct SummedTable {
  uint32_t n_rounds = 0;  // After the first.
  std::vector<InputColumns> inputs;
  size_t n_read_inputs = 0;  // Tapes read only the first so many entries.
  std::span<const BabyBear> parameters;
  std::vector<Summand> summands;
};

// A round gives, for each table that has rows left and each of its summands and points in turn, the
// sum over the rows with the weights eq(point, ·). A table shorter than the tallest takes the first
// of those weights.
class RowSumcheck {
 public:
  // The tables fall in height, and the point has a coordinate for each later round.
  RowSumcheck(Rank& rank, uint32_t log_chunk, std::vector<SummedTable> tables,
              std::span<const Quartic> point);

  // The matrix takes a chunk to its values at the points.
  std::vector<Quartic> first_round(std::span<const BabyBear> extension);
  void bind_chunks(std::span<const Quartic> weights);

  // At the points 0, 2, 3, ...
  std::vector<Quartic> next_round();
  void bind(const Quartic& challenge);

  // After the last round, the value of each table's input columns.
  std::vector<Quartic> inputs_at_point();

 private:
  struct TableState {
    size_t n_inputs = 0;
    size_t n_read_inputs = 0;
    std::vector<RowSum> sums;  // By program: their uniforms and weights.
    ConstPlanesView bound{};   // The inputs, one after another.
  };

  void send_constants();
  // Returns the number after its last total.
  uint32_t add_sums(std::vector<ProgramSum>& sums, size_t table, RowSum rows,
                    uint32_t Summand::*n_points) const;

  Rank& rank_;
  uint32_t log_chunk_;
  std::vector<SummedTable> tables_;
  std::vector<TableState> states_;
  Buffer<uint32_t> constants_;
  TensorTables row_weights_;  // By round.
  uint32_t round_ = 0;
  // Rounds write to these by turns, and never reach the tables that have run out of rows.
  Planes bound_[2];
};

}  // namespace gyre::shard
