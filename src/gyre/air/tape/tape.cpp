#include "gyre/air/tape/tape.hpp"

#include "gyre/base/fail.hpp"

namespace gyre::tape {
namespace {

template <class F>
std::vector<uint32_t> bind_in(const Tape& tape, std::span<const F> parameters) {
  if (tape.field != kFieldOf<F>) fail(ErrorCode::kInternal, "a tape was given another field");
  if (parameters.size() != tape.n_parameters) {
    fail(ErrorCode::kInternal, "a tape of {} parameters was given {}", tape.n_parameters,
         parameters.size());
  }
  std::vector<uint32_t> uniforms = tape.constants;
  uniforms.reserve(uniforms.size() + parameters.size() + tape.setup.size());
  for (const F parameter : parameters) uniforms.push_back(parameter.value);
  for (const Instruction& instruction : tape.setup) {
    const std::span<const Operand> operands = tape.operands_of(instruction);
    const auto read = [&](uint32_t k) { return F{uniforms[operands[k].index]}; };
    uniforms.push_back(execute<F>(instruction, read).value);
  }
  return uniforms;
}

}  // namespace

std::vector<uint32_t> bind(const Tape& tape, std::span<const M31> parameters) {
  return bind_in(tape, parameters);
}

std::vector<uint32_t> bind(const Tape& tape, std::span<const BabyBear> parameters) {
  return bind_in(tape, parameters);
}

std::vector<size_t> find_last_readers(const Tape& tape) {
  std::vector<size_t> last_reader(tape.instructions.size());
  std::vector<size_t> writer(tape.n_slots);
  for (size_t i = 0; i < tape.instructions.size(); ++i) {
    const Instruction& instruction = tape.instructions[i];
    last_reader[i] = i;
    for (const Operand& operand : tape.operands_of(instruction)) {
      if (operand.place == Place::kSlot) last_reader[writer[operand.index]] = i;
    }
    if (instruction.opcode != Opcode::kStore) writer[instruction.destination] = i;
  }
  return last_reader;
}

}  // namespace gyre::tape
