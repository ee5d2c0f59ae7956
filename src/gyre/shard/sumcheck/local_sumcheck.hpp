#pragma once

// RowSumcheck over the rows that one device holds. Tables share every launch.

#include <span>
#include <vector>

#include "gyre/shard/sumcheck/vectors.hpp"

namespace gyre::shard {

struct InputColumns {
  ConstPages columns;
  bool is_next = false;
  WordForm form = WordForm::kMontgomery;
};

// Σ weight · output, over the outputs of some tapes.
struct Summand {
  std::span<const std::unique_ptr<Program>> programs;
  std::span<const Quartic> weights;
  uint32_t n_first_points = 0;
  uint32_t n_later_points = 0;
};

struct SummedTable {
  uint32_t n_rounds = 0;  // Those after the first, univariate one.
  std::vector<InputColumns> inputs;
  size_t n_read_inputs = 0;  // Tapes read only the first so many entries.
  std::span<const BabyBear> parameters;
  std::vector<Summand> summands;
};

class LocalSumcheck {
 public:
  LocalSumcheck(Rank& rank, uint32_t log_chunk, std::vector<SummedTable> tables,
                std::span<const Quartic> point);

  std::vector<Quartic> first_round(std::span<const BabyBear> extension);
  void bind_chunks(std::span<const Quartic> weights);

  std::vector<Quartic> next_round();
  void bind(const Quartic& challenge);

  // Once a rank's pages are down to one row, this gathers the rows of all ranks. The sumcheck goes
  // on over those, with this point.
  void join_ranks(std::span<const Quartic> point);

  std::vector<Quartic> inputs_at_point();

 private:
  struct TableState {
    size_t n_inputs = 0;
    size_t n_read_inputs = 0;
    std::vector<RowSum> sums;  // By program: their uniforms and weights.
    ConstPlanesView bound{};   // The inputs, one after another.
  };

  void send_constants();
  void fill_weights(std::span<const Quartic> point);
  // Adds the table's sums. Returns the number of the first total that they do not use.
  uint32_t add_sums(std::vector<ProgramSum>& sums, size_t table, RowSum rows,
                    uint32_t Summand::*n_points) const;

  Rank& rank_;
  uint32_t log_chunk_;
  std::vector<SummedTable> tables_;
  std::vector<TableState> states_;
  Buffer<uint32_t> constants_;
  TensorTables row_weights_;  // By round.
  uint32_t round_ = 0;
  // Rounds write to these alternately. The tables that have run out of rows lie at the end, where
  // no later round overwrites them.
  Planes bound_[2];
};

}  // namespace gyre::shard
