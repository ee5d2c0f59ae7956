#include "gyre/kernels/interpreter.hpp"
#include "gyre/kernels/kernel.hpp"

namespace gyre::kernels {

// All threads take the same path, so the decoding costs time but no divergence.
GYRE_KERNEL(gyre_interpreter_run, kInterpret) {
  const TapeFrame& frame = args.frame;
  const auto index = static_cast<uint32_t>(global_index());
  if (index >= frame.n_rows) return;
  for (size_t i = 0; i < args.n_instructions; ++i) {
    const tape::Instruction instruction = args.instructions[i];
    const M31 result = tape::execute(instruction, [&](uint32_t k) {
      const tape::Operand operand = args.operands[instruction.first_operand + k];
      if (operand.place == tape::Place::kUniform) return args.uniforms[operand.index];
      if (operand.place == tape::Place::kSlot) return M31{frame.slots.column(operand.index)[index]};
      const BoundInput input = args.inputs[operand.index];
      return M31{load_read_only(input.column + frame.row_at(index, input.offset))};
    });
    if (instruction.opcode == tape::Opcode::kStore) {
      frame.out.column(instruction.destination)[frame.first_row + index] = result.value;
    } else {
      frame.slots.column(instruction.destination)[index] = result.value;
    }
  }
}

}  // namespace gyre::kernels
