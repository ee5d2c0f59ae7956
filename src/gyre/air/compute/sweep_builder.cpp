#include "gyre/air/compute/sweep_builder.hpp"

#include <algorithm>
#include <bit>

#include "gyre/air/compute/interpreter.hpp"

namespace gyre::air {
namespace {

using Kind = ArrayId::Kind;

uint64_t ones_over(uint64_t bound) {
  return bound == 0 ? 0 : UINT64_MAX >> std::countl_zero(bound);
}

uint64_t saturated_product(uint64_t a, uint64_t b) {
  return b != 0 && a > UINT64_MAX / b ? UINT64_MAX : a * b;
}

}  // namespace

size_t SweepBuilder::StepHash::operator()(const Step& step) const {
  uint64_t hash = sweep::mix(uint64_t{step.array} << 8 | static_cast<uint32_t>(step.opcode), 0);
  for (const StepId operand : step.operands) hash = sweep::mix(hash, operand);
  return sweep::mix(hash, step.immediate);
}

SweepBuilder::SweepBuilder(Sweep heading, const Definition* air)
    : sweep_(std::move(heading)), air_(air) {
  constant(0);
}

StepId SweepBuilder::intern(const Step& step) {
  const auto [entry, is_new] = ids_.try_emplace(step, static_cast<StepId>(sweep_.steps.size()));
  if (is_new) sweep_.steps.push_back(step);
  return entry->second;
}

uint32_t SweepBuilder::place_of(ArrayId array) {
  const auto [entry, is_new] = places_.try_emplace(array, static_cast<uint32_t>(places_.size()));
  if (is_new) sweep_.arrays.push_back(array);
  return entry->second;
}

StepId SweepBuilder::constant(uint64_t value) {
  return intern({.immediate = value, .bound = value});
}

uint64_t SweepBuilder::bound_of(Opcode opcode, StepId a, StepId b, StepId c) const {
  const uint64_t x = bound_of(a);
  const uint64_t y = bound_of(b);
  switch (opcode) {
    case Opcode::kAdd: return x + std::min(y, UINT64_MAX - x);
    case Opcode::kMultiply: return saturated_product(x, y);
    case Opcode::kDivide: return x;
    case Opcode::kRemainder: return is_constant(b) ? std::min(x, y - 1) : x;
    case Opcode::kAnd: return std::min(x, y);
    case Opcode::kOr:
    case Opcode::kXor: return ones_over(x | y);
    case Opcode::kShiftLeft: return y < 64 ? saturated_product(x, uint64_t{1} << y) : UINT64_MAX;
    case Opcode::kShiftRight: return is_constant(b) && y < 64 ? x >> y : x;
    case Opcode::kEqual:
    case Opcode::kLess: return 1;
    case Opcode::kSelect: return std::max(y, bound_of(c));
    default:
      if (opcode >= Opcode::kReduce) return largest_residue();
      return opcode >= Opcode::kAdd32 ? UINT32_MAX : UINT64_MAX;
  }
}

StepId SweepBuilder::apply(Opcode opcode, StepId a, StepId b, StepId c) {
  if (is_constant(a) && is_constant(b) && is_constant(c)) {
    return constant(fold(sweep_.field, opcode, bound_of(a), bound_of(b), bound_of(c)));
  }
  if (opcode == Opcode::kReduce && bound_of(a) <= largest_residue()) return a;
  const bool divides = opcode == Opcode::kDivide || opcode == Opcode::kRemainder;
  if (divides && is_constant(b) && std::has_single_bit(bound_of(b))) {
    const bool shifts = opcode == Opcode::kDivide;
    b = constant(shifts ? std::countr_zero(bound_of(b)) : bound_of(b) - 1);
    opcode = shifts ? Opcode::kShiftRight : Opcode::kAnd;
  }
  return intern({.opcode = opcode, .operands = {a, b, c}, .bound = bound_of(opcode, a, b, c)});
}

StepId SweepBuilder::in_field(Opcode opcode, StepId a, StepId b) {
  a = apply(Opcode::kReduce, a);
  b = apply(Opcode::kReduce, b);
  const Opcode plain = opcode == Opcode::kFieldAdd        ? Opcode::kAdd
                       : opcode == Opcode::kFieldMultiply ? Opcode::kMultiply
                                                          : Opcode::kSubtract;
  return apply(bound_of(plain, a, b, 0) <= largest_residue() ? plain : opcode, a, b);
}

StepId SweepBuilder::row() { return intern({.opcode = Opcode::kRow, .bound = kMaxRows}); }
StepId SweepBuilder::rows() { return intern({.opcode = Opcode::kRows, .bound = kMaxRows}); }
StepId SweepBuilder::starts() { return intern({.opcode = Opcode::kStarts, .bound = 1}); }

StepId SweepBuilder::cell(ArrayId array, int32_t offset, uint64_t bound) {
  return intern({Opcode::kCell, {}, place_of(array), static_cast<uint32_t>(offset), bound});
}

StepId SweepBuilder::at(ArrayId array, StepId position, uint64_t bound) {
  return intern({Opcode::kAt, {position}, place_of(array), 0, bound});
}

StepId SweepBuilder::wide_at(ArrayId array, StepId index) {
  const StepId position = apply(Opcode::kAdd, index, index);
  const StepId low = at(array, position, UINT32_MAX);
  return join(low, at(array, apply(Opcode::kAdd, position, constant(1)), UINT32_MAX));
}

StepId SweepBuilder::join(StepId low, StepId high) {
  return apply(Opcode::kOr, low, apply(Opcode::kShiftLeft, high, constant(32)));
}

StepId SweepBuilder::half(StepId value, bool is_high) {
  if (is_high) return apply(Opcode::kShiftRight, value, constant(32));
  return bound_of(value) <= UINT32_MAX ? value : apply(Opcode::kAnd, value, constant(UINT32_MAX));
}

StepId SweepBuilder::fingerprint(std::span<const StepId> values) {
  StepId hash = wide_at({Kind::kParameters}, 0);
  for (const StepId value : values) hash = apply(Opcode::kMix, hash, value);
  return hash;
}

StepId SweepBuilder::find(ArrayId index, StepId fingerprint) {
  return intern({Opcode::kFind, {fingerprint}, place_of(index), 0, UINT64_MAX});
}

std::pair<StepId, size_t> SweepBuilder::new_register(uint64_t bound) {
  const size_t number = sweep_.registers.size();
  sweep_.registers.push_back(0);
  return {intern({.opcode = Opcode::kCarried, .immediate = number, .bound = bound}), number};
}

void SweepBuilder::act(Opcode opcode, ArrayId array, StepId a, StepId b) {
  sweep_.steps.push_back({opcode, {a, b}, place_of(array)});
}

// NOLINTBEGIN(misc-no-recursion): a fixed column's formula reads no other.

// A short formula is computed afresh. That spares a GPU the upload, and shows its compiler on which
// rows a selector is 0.
StepId SweepBuilder::read_fixed(uint32_t column, int32_t offset) {
  constexpr size_t kMostInstructions = 32;
  const FixedColumn own = air_->tables[sweep_.owner].fixed_columns[column];
  const FixedFormulas* cycle = air_->fixed_groups[own.group].has_formulas()
                                   ? &air_->recipe->fixed.at(own.group)[own.column]
                                   : nullptr;
  if (cycle == nullptr || cycle->size() > 1 || cycle->front().size() > kMostInstructions) {
    return cell({Kind::kFixed, column}, offset, largest_residue());
  }
  if (offset != 0) {
    const StepId moved = apply(Opcode::kAdd32, row(), constant(static_cast<uint32_t>(offset)));
    shifted_row_ = apply(Opcode::kAnd, moved, apply(Opcode::kSubtract32, rows(), constant(1)));
  }
  const StepId value = add(cycle->front());
  shifted_row_.reset();
  return apply(Opcode::kReduce, value);
}

StepId SweepBuilder::read(const Instruction& instruction, std::span<const StepId> operands) {
  const uint32_t index = instruction.index;
  switch (instruction.operation) {
    case Operation::kRow: return shifted_row_ ? *shifted_row_ : row();
    case Operation::kRows: return rows();
    case Operation::kFirst: return apply(Opcode::kEqual, row(), 0);
    case Operation::kLast: {
      const StepId next = apply(Opcode::kAdd, row(), constant(1));
      return apply(Opcode::kEqual, next, rows());
    }
    case Operation::kPublic: return at({Kind::kPublics}, constant(index), largest_residue());
    case Operation::kColumn:
      return cell({Kind::kColumn, index}, instruction.offset, largest_residue());
    case Operation::kFixed: return read_fixed(index, instruction.offset);
    case Operation::kRowsOf:
      return intern({Opcode::kLength, {}, place_of({Kind::kSource, index}), 0, kMaxRows});
    case Operation::kAt: return at({Kind::kSource, index}, operands[0], largest_residue());
    case Operation::kRowOf: return find({Kind::kKey, index}, fingerprint(operands));
    default: return constant(instruction.value);
  }
}

StepId SweepBuilder::add(const Instruction& instruction, std::span<const StepId> operands) {
  if (instruction.operation <= Operation::kRowOf) return read(instruction, operands);
  const StepId a = operands.front();
  const StepId b = operands.back();
  const auto on_words = [&](Opcode narrow, Opcode wide, StepId second) {
    return apply(instruction.value == 32 ? narrow : wide, a, second);
  };
  const auto negation = [&](StepId flag) { return apply(Opcode::kXor, flag, constant(1)); };
  const auto power = [&](uint64_t exponent) {
    const StepId base = apply(Opcode::kReduce, a);
    return exponent == 1 ? base : apply(Opcode::kFieldPower, base, constant(exponent));
  };
  switch (instruction.operation) {
    case Operation::kNegate: return in_field(Opcode::kFieldSubtract, 0, a);
    case Operation::kInverse: return power(largest_residue() - 1);
    case Operation::kPower: return power(instruction.value);
    case Operation::kSelect: return apply(Opcode::kSelect, a, operands[1], b);
    case Operation::kAdd: return in_field(Opcode::kFieldAdd, a, b);
    case Operation::kSubtract: return in_field(Opcode::kFieldSubtract, a, b);
    case Operation::kMultiply: return in_field(Opcode::kFieldMultiply, a, b);
    case Operation::kWrappingAdd: return on_words(Opcode::kAdd32, Opcode::kAdd, b);
    case Operation::kWrappingSubtract: return on_words(Opcode::kSubtract32, Opcode::kSubtract, b);
    case Operation::kWrappingMultiply: return on_words(Opcode::kMultiply32, Opcode::kMultiply, b);
    case Operation::kRotateRight: return on_words(Opcode::kRotate32, Opcode::kRotate, b);
    case Operation::kRotateLeft:
      return on_words(Opcode::kRotate32, Opcode::kRotate, apply(Opcode::kSubtract32, 0, b));
    case Operation::kDivide: return apply(Opcode::kDivide, a, b);
    case Operation::kRemainder: return apply(Opcode::kRemainder, a, b);
    case Operation::kAnd: return apply(Opcode::kAnd, a, b);
    case Operation::kOr: return apply(Opcode::kOr, a, b);
    case Operation::kXor: return apply(Opcode::kXor, a, b);
    case Operation::kShiftLeft: return apply(Opcode::kShiftLeft, a, b);
    case Operation::kShiftRight: return apply(Opcode::kShiftRight, a, b);
    case Operation::kEqual: return apply(Opcode::kEqual, a, b);
    case Operation::kUnequal: return negation(apply(Opcode::kEqual, a, b));
    case Operation::kLess: return apply(Opcode::kLess, a, b);
    case Operation::kAtMost: return negation(apply(Opcode::kLess, b, a));
    case Operation::kGreater: return apply(Opcode::kLess, b, a);
    default: return negation(apply(Opcode::kLess, a, b));
  }
}

StepId SweepBuilder::add(const Formula& formula, const ReadValue& read_value) {
  std::vector<StepId> stack;
  for (const Instruction& instruction : formula) {
    const StepId result = instruction.operation == Operation::kValue
                              ? read_value(instruction)
                              : add(instruction, std::span(stack).last(instruction.n_operands));
    stack.resize(stack.size() - instruction.n_operands);
    stack.push_back(result);
  }
  return stack.back();
}
// NOLINTEND(misc-no-recursion)

Sweep SweepBuilder::finish() && {
  const std::vector<Step> all = std::exchange(sweep_.steps, {});
  std::vector<bool> is_needed(all.size());
  is_needed.at(0) = true;
  for (const StepId carried : sweep_.registers) is_needed[carried] = true;
  for (size_t id = all.size(); id-- > 0;) {
    if (all[id].has_result() && !is_needed[id]) continue;
    is_needed[id] = true;
    for (const StepId operand : all[id].operands) is_needed[operand] = true;
  }
  std::vector<StepId> new_ids(all.size());
  for (size_t id = 0; id < all.size(); ++id) {
    if (!is_needed[id]) continue;
    new_ids[id] = static_cast<StepId>(sweep_.steps.size());
    for (StepId& operand : sweep_.steps.emplace_back(all[id]).operands) operand = new_ids[operand];
  }
  for (StepId& carried : sweep_.registers) carried = new_ids[carried];
  return std::move(sweep_);
}

}  // namespace gyre::air
