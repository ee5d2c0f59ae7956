#pragma once

#include <functional>
#include <map>
#include <unordered_map>

#include "gyre/air/compute/sweep.hpp"

namespace gyre::air {

// Writes one sweep. It merges equal steps, folds constants, and uses the steps' bounds to leave out
// reductions and to tell which results fit 32 bits.
class SweepBuilder {
 public:
  using Opcode = sweep::Opcode;
  using ReadValue = std::function<StepId(const Instruction& read)>;

  // The AIR is needed only to read the fixed columns of the heading's table.
  explicit SweepBuilder(Sweep heading, const Definition* air = nullptr);

  uint64_t bound_of(StepId step) const { return sweep_.steps[step].bound; }
  uint64_t largest_residue() const { return modulus_of(sweep_.field) - 1; }

  StepId constant(uint64_t value);
  // For an opcode that depends on its operands alone.
  StepId apply(Opcode opcode, StepId a, StepId b = 0, StepId c = 0);
  StepId row();
  StepId starts();
  StepId cell(ArrayId array, int32_t offset, uint64_t bound);
  StepId at(ArrayId array, StepId position, uint64_t bound);
  // Number `index` of an array of numbers that take two words.
  StepId wide_at(ArrayId array, StepId index);
  StepId join(StepId low, StepId high);
  StepId half(StepId value, bool is_high);

  StepId fingerprint(std::span<const StepId> values);
  StepId find(ArrayId index, StepId fingerprint);

  // Reads a new register, and returns its number too. `carry` must then say what it holds.
  std::pair<StepId, size_t> new_register(uint64_t bound);
  void carry(size_t number, StepId value) { sweep_.registers[number] = value; }

  // `read_value` is for the instructions that read a ComputedValue.
  StepId add(const Formula& formula, const ReadValue& read_value = {});
  StepId add(const Instruction& instruction, std::span<const StepId> operands);
  // For an opcode that has no result.
  void act(Opcode opcode, ArrayId array, StepId a, StepId b = 0);

  // Drops the steps that nothing needs.
  Sweep finish() &&;

 private:
  struct StepHash {
    size_t operator()(const Step& step) const;
  };

  StepId intern(const Step& step);
  uint32_t place_of(ArrayId array);
  bool is_constant(StepId step) const { return sweep_.steps[step].opcode == Opcode::kConstant; }
  uint64_t bound_of(Opcode opcode, StepId a, StepId b, StepId c) const;
  StepId in_field(Opcode opcode, StepId a, StepId b);
  StepId read(const Instruction& instruction, std::span<const StepId> operands);

  StepId rows();
  StepId read_fixed(uint32_t column, int32_t offset);

  Sweep sweep_;
  const Definition* air_;
  std::optional<StepId> shifted_row_;  // What `row` means in a fixed column's formula.
  std::unordered_map<Step, StepId, StepHash> ids_;
  std::map<ArrayId, uint32_t> places_;
};

}  // namespace gyre::air
