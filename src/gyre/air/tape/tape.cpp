#include "gyre/air/tape/tape.hpp"

#include "gyre/base/fail.hpp"

namespace gyre::tape {

std::vector<M31> bind(const Tape& tape, std::span<const M31> parameters) {
  if (parameters.size() != tape.n_parameters) {
    fail(ErrorCode::kInternal, "a tape of {} parameters was given {}", tape.n_parameters,
         parameters.size());
  }
  std::vector<M31> uniforms;
  uniforms.reserve(tape.constants.size() + parameters.size() + tape.setup.size());
  for (const uint32_t constant : tape.constants) uniforms.push_back(M31{constant});
  uniforms.insert(uniforms.end(), parameters.begin(), parameters.end());
  for (const Instruction& instruction : tape.setup) {
    const std::span<const Operand> operands = tape.operands_of(instruction);
    uniforms.push_back(
        execute(instruction, [&](uint32_t k) { return uniforms[operands[k].index]; }));
  }
  return uniforms;
}

}  // namespace gyre::tape
