#pragma once

// A *tape* is a straight-line program that a backend runs on every row of a table. Provers record
// their expressions in a Graph (graph.hpp), which is then lowered to a tape. A tape has the
// operations of one base field only: arithmetic with challenges is expanded while the graph is
// built, so that the interpreters and the code generator stay small.
//
//   input      A column, read at an offset from the current row.
//   slot       A temporary value. Slots are reused once their values are dead.
//   parameter  A value given for each run, such as a challenge, so that one tape serves all proofs.
//   uniform    A value that is the same on every row. The host computes these once for each run.

#include <cstdint>
#include <span>
#include <vector>

#include "gyre/math/instruction.hpp"

namespace gyre::tape {

struct Input {
  uint32_t column = 0;  // Index into the columns of a run.
  int32_t offset = 0;   // In rows of the trace.
};

struct Tape {
  Field field = Field::kM31;
  std::vector<Input> inputs;
  uint32_t n_outputs = 0;
  // Output k goes to column k mod this, and to the (k / this)-th block of as many rows as an input.
  uint32_t outputs_per_block = UINT32_MAX;
  uint32_t n_slots = 0;
  // No instruction writes a slot that it reads.
  std::vector<Instruction> instructions;
  std::vector<Operand> operands;

  // Uniforms are the same on every row: the constants, then the parameters of a run, then what
  // `setup` derives from those. They are words of the field.
  std::vector<uint32_t> constants;
  uint32_t n_parameters = 0;
  std::vector<Instruction> setup;

  std::span<const Operand> operands_of(const Instruction& instruction) const {
    return std::span(operands).subspan(instruction.first_operand, instruction.n_operands);
  }
};

// The uniforms for one run.
std::vector<uint32_t> bind(const Tape& tape, std::span<const M31> parameters);
std::vector<uint32_t> bind(const Tape& tape, std::span<const BabyBear> parameters);

// For each instruction, the last one that reads its result.
std::vector<size_t> find_last_readers(const Tape& tape);

}  // namespace gyre::tape
