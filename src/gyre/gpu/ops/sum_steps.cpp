#include "gyre/gpu/ops/sum_steps.hpp"

#include <algorithm>

namespace gyre::gpu {
namespace {

using kernels::Source;
using kernels::SumOpcode;
using kernels::SumStep;

constexpr uint32_t pack(Source source, uint32_t index) {
  return static_cast<uint32_t>(source) << kernels::kSourceShift | index;
}

constexpr uint32_t kAccumulator = pack(Source::kAccumulator, 0);

bool is_uniform(uint32_t operand) { return operand >= pack(Source::kUniform, 0); }

// `start` overwrites the accumulator, so the last result must be on that side.
SumStep arithmetic_step(tape::Opcode opcode, uint32_t left, uint32_t right) {
  const bool swaps = right == kAccumulator || (left != kAccumulator && is_uniform(left));
  if (swaps) std::swap(left, right);
  if (left == right) right = kAccumulator;
  const SumOpcode difference = swaps ? SumOpcode::kSubtractFrom : SumOpcode::kSubtract;
  const SumOpcode product = is_uniform(right) ? SumOpcode::kScale : SumOpcode::kMultiply;
  const SumOpcode other = opcode == tape::Opcode::kSub ? difference : product;
  return {opcode == tape::Opcode::kAdd ? SumOpcode::kAdd : other, kernels::kNoSlot, left, right};
}

std::vector<uint32_t> bounds_of(const tape::Tape& tape) {
  constexpr uint32_t kLeastSteps = 24;  // Adding up a warp's totals takes as long as a few.
  const std::vector<size_t> last_readers = tape::find_last_readers(tape);
  const auto n_steps = static_cast<uint32_t>(last_readers.size());
  std::vector<uint32_t> bounds{0, n_steps, 0};
  size_t last_reader = 0;
  for (uint32_t end = 1; end < n_steps; ++end) {
    last_reader = std::max(last_reader, last_readers[end - 1]);
    if (last_reader < end && end >= bounds.back() + kLeastSteps) bounds.push_back(end);
  }
  bounds.push_back(n_steps);
  return bounds;
}

}  // namespace

// A value that is only read while it is the last result takes no slot.
SumSteps::SumSteps(const tape::Tape& tape) : bounds(bounds_of(tape)) {
  std::vector<size_t> writer(tape.n_slots);
  size_t last_result = 0;
  const auto encode = [&](const tape::Operand& operand) {
    if (operand.place == tape::Place::kUniform) return pack(Source::kUniform, operand.index);
    if (operand.place == tape::Place::kInput) {
      return pack(Source::kColumn, tape.inputs[operand.index].column);
    }
    if (writer[operand.index] == last_result) return kAccumulator;
    steps[writer[operand.index]].destination = operand.index;
    n_slots = std::max(n_slots, operand.index + 1);
    return pack(Source::kSlot, operand.index);
  };
  for (const tape::Instruction& instruction : tape.instructions) {
    const std::span<const tape::Operand> operands = tape.operands_of(instruction);
    if (instruction.opcode == tape::Opcode::kStore) {
      steps.push_back(
          {SumOpcode::kOutput, instruction.destination, kAccumulator, encode(operands[0])});
      continue;
    }
    steps.push_back(arithmetic_step(instruction.opcode, encode(operands[0]), encode(operands[1])));
    writer[instruction.destination] = last_result = steps.size() - 1;
  }
  steps.emplace_back();
}

}  // namespace gyre::gpu
