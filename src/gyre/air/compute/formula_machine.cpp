#include "gyre/air/compute/formula_machine.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "gyre/air/expressions.hpp"

namespace gyre::air {
namespace {

using enum Operation;

// It replaces the first operand.
struct Operands {
  uint64_t* left;
  const uint64_t* right;
  size_t count;

  template <class Function>
  void apply(Function function) const {
    for (size_t i = 0; i < count; ++i) left[i] = function(left[i], right[i]);
  }
};

template <uint32_t kModulus>
void apply_in_field(const Instruction& instruction, Operands operands) {
  const auto apply = [&](auto function) {
    operands.apply(
        [&](uint64_t a, uint64_t b) { return function(a % kModulus, b % kModulus) % kModulus; });
  };
  const auto raise = [&](uint64_t exponent) {
    apply([&](uint64_t a, uint64_t /*same*/) { return power_modulo(a, exponent, kModulus); });
  };
  switch (instruction.operation) {
    case kNegate: return apply([](uint64_t a, uint64_t /*same*/) { return kModulus - a; });
    case kInverse: return raise(kModulus - 2);
    case kPower: return raise(instruction.value);
    case kAdd: return apply(std::plus{});
    case kSubtract: return apply([](uint64_t a, uint64_t b) { return a + kModulus - b; });
    default: return apply(std::multiplies{});
  }
}

template <class Word>
void apply_to_words(Operation operation, Operands operands) {
  const auto apply = [&](auto function) {
    operands.apply([&](uint64_t a, uint64_t b) {
      return function(static_cast<Word>(a), static_cast<Word>(b));
    });
  };
  switch (operation) {
    case kWrappingAdd: return apply(std::plus{});
    case kWrappingSubtract: return apply(std::minus{});
    case kWrappingMultiply: return apply(std::multiplies{});
    case kRotateRight:
      return apply([](Word a, Word b) { return std::rotr(a, static_cast<int>(b % 64)); });
    default: return apply([](Word a, Word b) { return std::rotl(a, static_cast<int>(b % 64)); });
  }
}

void apply_to_integers(Operation operation, Operands operands) {
  switch (operation) {
    case kDivide: return operands.apply([](uint64_t a, uint64_t b) { return b == 0 ? 0 : a / b; });
    case kRemainder:
      return operands.apply([](uint64_t a, uint64_t b) { return b == 0 ? a : a % b; });
    case kAnd: return operands.apply(std::bit_and{});
    case kOr: return operands.apply(std::bit_or{});
    case kXor: return operands.apply(std::bit_xor{});
    case kShiftLeft:
      return operands.apply([](uint64_t a, uint64_t b) { return b < 64 ? a << b : 0; });
    case kShiftRight:
      return operands.apply([](uint64_t a, uint64_t b) { return b < 64 ? a >> b : 0; });
    case kEqual: return operands.apply(std::equal_to{});
    case kUnequal: return operands.apply(std::not_equal_to{});
    case kLess: return operands.apply(std::less{});
    case kAtMost: return operands.apply(std::less_equal{});
    case kGreater: return operands.apply(std::greater{});
    default: return operands.apply(std::greater_equal{});
  }
}

template <uint32_t kModulus>
void store(std::span<const uint64_t> results, Lanes lanes, uint32_t* column) {
  for (size_t i = 0; i < results.size(); ++i) {
    column[lanes.row(i)] = static_cast<uint32_t>(results[i] % kModulus);
  }
}

}  // namespace

size_t depth_of(const Formula& formula) {
  size_t depth = 0;
  size_t most = 0;
  for (const Instruction& instruction : formula) {
    depth = depth + 1 - instruction.n_operands;
    most = std::max(most, depth);
  }
  return most;
}

FormulaMachine::FormulaMachine(const Frame& frame, std::span<const Home> homes, size_t depth)
    : frame_(frame),
      homes_(homes),
      most_lanes_(std::clamp<size_t>((size_t{1} << 20) / (homes.size() + depth + 1), 1, 256)),
      stack_(depth * most_lanes_),
      homeless_(homes.size() * most_lanes_) {}

void FormulaMachine::read(const Instruction& instruction, Lanes lanes, uint64_t* out) const {
  const size_t last = frame_.n_rows - 1;
  const auto each = [&](auto of_row) {
    for (size_t i = 0; i < lanes.count; ++i) {
      out[i] = of_row((lanes.row(i) + instruction.offset) & last);
    }
  };
  const auto gather = [&](const auto* cells) { each([&](size_t row) { return cells[row]; }); };
  const auto fill = [&](uint64_t value) { std::fill_n(out, lanes.count, value); };
  const uint32_t index = instruction.index;
  switch (instruction.operation) {
    case kInteger: return fill(instruction.value);
    case kRow: return each(std::identity{});
    case kRows: return fill(frame_.n_rows);
    case kFirst: return each([](size_t row) { return row == 0; });
    case kLast: return each([&](size_t row) { return row == last; });
    case kPublic: return fill(frame_.public_values[index]);
    case kColumn: return gather(frame_.supplied[index].data());
    case kFixed: return gather(frame_.fixed[index].data());
    case kRowsOf: return fill(frame_.sources->column(index).size());
    default:
      if (homes_[index].column != nullptr) return gather(homes_[index].column);
      if (homes_[index].words != nullptr) return gather(homes_[index].words);
      std::copy_n(&homeless_[index * lanes.count], lanes.count, out);
  }
}

void FormulaMachine::read_source(const Instruction& instruction, size_t count,
                                 uint64_t* operands) const {
  const Sources& sources = *frame_.sources;
  std::array<uint64_t, kMaxKeyColumns> key{};
  for (size_t i = 0; i < count; ++i) {
    if (instruction.operation == kAt) {
      const Column column = sources.column(instruction.index);
      operands[i] = operands[i] < column.size() ? column[operands[i]] : 0;
    } else {
      for (size_t k = 0; k < instruction.n_operands; ++k) key[k] = operands[k * count + i];
      operands[i] = sources.row_of(instruction.index, std::span(key).first(instruction.n_operands));
    }
  }
}

// One long run has a single lane, and its loops then cost more than their work.
template <uint32_t kModulus, bool kIsSingle>
[[gnu::flatten]] void FormulaMachine::run(const Formula& formula, Lanes lanes) {
  if constexpr (kIsSingle) lanes.count = 1;
  const size_t count = lanes.count;
  uint64_t* top = stack_.data();
  for (const Instruction& instruction : formula) {
    const Operation operation = instruction.operation;
    top -= instruction.n_operands * count;
    const Operands operands{top, instruction.n_operands == 2 ? top + count : top, count};
    if (operation <= kRowsOf) {  // The groups of operations are ranges of the enumeration.
      read(instruction, lanes, top);
    } else if (operation >= kDivide) {
      apply_to_integers(operation, operands);
    } else if (operation >= kWrappingAdd && instruction.value == 32) {
      apply_to_words<uint32_t>(operation, operands);
    } else if (operation >= kWrappingAdd) {
      apply_to_words<uint64_t>(operation, operands);
    } else if (operation <= kRowOf) {
      read_source(instruction, count, top);
    } else if (operation == kSelect) {
      for (size_t i = 0; i < count; ++i) top[i] = top[(top[i] != 0 ? 1 : 2) * count + i];
    } else {
      apply_in_field<kModulus>(instruction, operands);
    }
    top += count;
  }
}

std::span<const uint64_t> FormulaMachine::evaluate(const Formula& formula, Lanes lanes) {
  const bool is_m31 = frame_.field == Field::kM31;
  if (lanes.count == 1) {
    is_m31 ? run<M31::kModulus, true>(formula, lanes)
           : run<BabyBear::kModulus, true>(formula, lanes);
  } else {
    is_m31 ? run<M31::kModulus, false>(formula, lanes)
           : run<BabyBear::kModulus, false>(formula, lanes);
  }
  return std::span(stack_).first(lanes.count);
}

void FormulaMachine::evaluate_into(Home home, const Formula& formula, Lanes lanes) {
  const std::span<const uint64_t> results = evaluate(formula, lanes);
  if (home.column == nullptr) {
    for (size_t i = 0; i < lanes.count; ++i) home.words[lanes.row(i)] = results[i];
  } else if (frame_.field == Field::kM31) {
    store<M31::kModulus>(results, lanes, home.column);
  } else {
    store<BabyBear::kModulus>(results, lanes, home.column);
  }
}

void FormulaMachine::evaluate_value(uint32_t value, const Formula& formula, Lanes lanes) {
  const Home home = homes_[value];
  if (home.column != nullptr || home.words != nullptr) return evaluate_into(home, formula, lanes);
  std::ranges::copy(evaluate(formula, lanes), &homeless_[value * lanes.count]);
}

}  // namespace gyre::air
