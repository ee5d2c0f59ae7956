#pragma once

#include "gyre/kernels/descriptor.hpp"
#include "gyre/kernels/tape_frame.hpp"
#include "gyre/math/instruction.hpp"

namespace gyre::kernels {

struct BoundInput {
  const uint32_t* column;
  int32_t offset;
};

struct InterpretArgs {
  TapeFrame frame;
  const tape::Instruction* instructions;
  size_t n_instructions;
  const tape::Operand* operands;
  const BoundInput* inputs;
  const M31* uniforms;
};

inline constexpr Kernel<InterpretArgs> kInterpret{"gyre_interpreter_run"};

}  // namespace gyre::kernels
