#pragma once

// A straight-line program that a backend runs on every row of a table. It has base-field operations
// only: extension arithmetic is expanded while the graph is built, so one small interpreter and one
// small code generator serve every use.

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
  std::vector<Input> inputs;
  uint32_t n_outputs = 0;
  uint32_t n_slots = 0;
  // No instruction writes a slot that it reads.
  std::vector<Instruction> instructions;
  std::vector<Operand> operands;

  // Uniforms are the same on every row: the constants, then the parameters of a run, then what
  // `setup` derives from those.
  std::vector<uint32_t> constants;
  uint32_t n_parameters = 0;
  std::vector<Instruction> setup;

  std::span<const Operand> operands_of(const Instruction& instruction) const {
    return std::span(operands).subspan(instruction.first_operand, instruction.n_operands);
  }
};

// The uniforms for one run.
std::vector<M31> bind(const Tape& tape, std::span<const M31> parameters);

}  // namespace gyre::tape
