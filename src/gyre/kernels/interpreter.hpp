#pragma once

// The interpreter of tapes that store their outputs. A thread runs the instructions on one row.

#include "gyre/kernels/launch.hpp"
#include "gyre/kernels/tape_frame.hpp"
#include "gyre/math/instruction.hpp"

namespace gyre::kernels {

struct BoundInput {
  const uint32_t* column;
  int32_t offset;
};

// A task for each block.
struct InterpretJob {
  TapeFrame frame;
  const tape::Instruction* instructions;
  size_t n_instructions;
  const tape::Operand* operands;
  uint32_t outputs_per_block;
  size_t first_input;
  size_t first_uniform;
};

struct InterpretArgs {
  JobList<InterpretJob> jobs;
  const BoundInput* inputs;
  const uint32_t* uniforms;
};

inline constexpr Kernel<InterpretArgs> kInterpretM31{"gyre_interpreter_m31"};
inline constexpr Kernel<InterpretArgs> kInterpretBabyBear{"gyre_interpreter_baby_bear"};

}  // namespace gyre::kernels
