#include "gyre/kernels/interpreter.hpp"
#include "gyre/kernels/kernel.hpp"

namespace gyre::kernels {
namespace {

// All threads take the same path, so the decoding costs time but no divergence.
template <class F>
GYRE_DEVICE void interpret(const InterpretArgs& args) {
  const Listed<InterpretJob>& listed = args.jobs.find(block_index());
  const InterpretJob job = listed.job;
  const TapeFrame& frame = job.frame;
  const auto index = static_cast<uint32_t>(global_index() - listed.first_task * block_size());
  if (index >= frame.n_rows) return;
  for (size_t i = 0; i < job.n_instructions; ++i) {
    const tape::Instruction instruction = job.instructions[i];
    const F result = tape::execute<F>(instruction, [&](uint32_t k) {
      const auto [place, number] = job.operands[instruction.first_operand + k];
      if (place == tape::Place::kUniform) return F{args.uniforms[job.first_uniform + number]};
      if (place == tape::Place::kSlot) return F{frame.slots.column(number)[index]};
      const BoundInput input = args.inputs[job.first_input + number];
      return F{load_read_only(input.column + frame.row_at(kFieldOf<F>, index, input.offset))};
    });
    if (instruction.opcode == tape::Opcode::kStore) {
      tape::output_column(frame.out, job.outputs_per_block,
                          instruction.destination)[frame.first_row + index] = result.value;
    } else {
      frame.slots.column(instruction.destination)[index] = result.value;
    }
  }
}

}  // namespace

GYRE_KERNEL(gyre_interpreter_m31, kInterpretM31) { interpret<M31>(args); }
GYRE_KERNEL(gyre_interpreter_baby_bear, kInterpretBabyBear) { interpret<BabyBear>(args); }

}  // namespace gyre::kernels
