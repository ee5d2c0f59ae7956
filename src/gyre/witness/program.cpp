// Gives each value of a flat function a slot, and so makes the steps.

#include "gyre/witness/program.hpp"

#include <algorithm>

#include "gyre/base/fail.hpp"
#include "gyre/base/utility.hpp"
#include "gyre/witness/code.hpp"

namespace gyre::witness {
namespace {

// A slot is free again after its value's last use. A step reads all of its operands before it
// writes, so a result may take an operand's slot.
class Slots {
 public:
  explicit Slots(const Function& flat) {
    for (const Instruction& instruction : flat.instructions) {
      for (const uint32_t value : instruction.operands) ++n_uses_left_[value];
      n_uses_left_.resize(n_uses_left_.size() + n_results_of(instruction));
    }
  }

  uint32_t count() const { return count_; }

  uint16_t use(uint32_t value) {
    if (--n_uses_left_[value] == 0) free_.push_back(slots_[value]);
    return slots_[value];
  }

  // For the next values.
  std::vector<uint16_t> take(uint32_t n_values) {
    const size_t first = slots_.size();
    while (slots_.size() < first + n_values) {
      if (free_.empty()) free_.push_back(static_cast<uint16_t>(count_++));
      slots_.push_back(free_.back());
      free_.pop_back();
    }
    if (count_ > kMostSlots) {
      fail_input("a row program needs more than {} values at once", kMostSlots);
    }
    for (size_t value = first; value < slots_.size(); ++value) {
      if (n_uses_left_[value] == 0) free_.push_back(slots_[value]);
    }
    return {slots_.end() - n_values, slots_.end()};
  }

 private:
  std::vector<uint32_t> n_uses_left_;
  std::vector<uint16_t> slots_;
  std::vector<uint16_t> free_;
  uint32_t count_ = 0;
};

void add_steps(const Function& flat, Code& code) {
  Slots slots(flat);
  for (const Instruction& instruction : flat.instructions) {
    const auto& [opcode, immediates, values] = instruction;
    const std::vector operands =
        map_vector(values, [&](uint32_t value) { return slots.use(value); });
    const std::vector results = slots.take(n_results_of(instruction));
    Step& step = code.steps.emplace_back(
        Step{opcode, 0, static_cast<uint16_t>(operands.size()), {immediates[0], immediates[1]}});
    if (is_felt_step(opcode) || is_wide_step(opcode)) {
      step.immediates[0] = static_cast<uint32_t>(code.places.size());
      code.places.insert(code.places.end(), operands.begin(), operands.end());
      code.places.insert(code.places.end(), results.begin(), results.end());
      continue;
    }
    // A lone product is a dot too, which spares the interpreters a case.
    if (opcode == Opcode::kFieldMultiply) step.opcode = Opcode::kFieldDot;
    std::ranges::copy(operands, step.operands);
    if (!results.empty()) step.destination = results[0];
  }
  code.n_slots = std::max(code.n_slots, slots.count());
}

// Finds what a table must give the program.
void add_interface(const Function& flat, Code& code) {
  std::vector<uint32_t> columns;
  for (const auto& [opcode, immediates, operands] : flat.instructions) {
    const auto [index, word] = immediates;
    if (opcode == Opcode::kStore) columns.push_back(index);
    if (opcode == Opcode::kParameter) code.n_parameters = std::max(code.n_parameters, index + 1);
    if (opcode < Opcode::kRead || opcode > Opcode::kWrite) continue;
    code.arrays.resize(std::max<size_t>(code.arrays.size(), index + 1));
    ArrayUse& use = code.arrays[index];
    use.least_width = std::max(use.least_width, word + 1);
    (opcode == Opcode::kRead ? use.is_read : use.is_changed) = true;
  }
  std::ranges::sort(columns);
  for (const uint32_t column : columns) {
    if (column != code.n_columns++) {
      fail_input("a row program must store column {} once", std::min(column, code.n_columns - 1));
    }
  }
}

}  // namespace

Program::Program(std::span<const Function> functions) {
  require_well_formed(functions);
  const Function flat = fuse_sums(flatten(functions));
  Code code;
  add_interface(flat, code);
  add_steps(flat, code);
  code_ = std::make_shared<const Code>(std::move(code));
}

uint32_t Program::n_columns() const { return code_->n_columns; }

}  // namespace gyre::witness
