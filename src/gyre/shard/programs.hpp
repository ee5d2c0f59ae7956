#pragma once

// Running a tape on every row of tables, wherever their rows are.

#include <memory>
#include <span>
#include <vector>

#include "gyre/shard/table.hpp"

namespace gyre::shard {

// A tape on a rank's device.
struct PreparedTape {
  std::unique_ptr<Program> program;
  // Where the rank has only some of the rows, an input with an offset is read from a shifted copy
  // of its column. A run's columns are the tape's first `n_columns`, and then those copies.
  uint32_t n_columns = 0;
  std::vector<tape::Input> shifted;
};

// Over M31 the result is for tables of this height. Over BabyBear it serves any height.
PreparedTape prepare(Rank& rank, tape::Tape tape, uint32_t log_rows);

// Runs the program on the first 2^log_rows rows of the columns. Those are cut into as many equal
// blocks as there are sets of parameters: a power of two, and at most 2^log_step, for which see
// ProgramRun.
Table run_program(Rank& rank, const PreparedTape& tape, std::span<const TableView> columns,
                  std::span<const std::vector<M31>> parameters_by_block, uint32_t log_rows,
                  uint32_t log_step);

}  // namespace gyre::shard
