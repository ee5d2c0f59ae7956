#pragma once

// A row program as the devices run it, and what its steps compute. Both backends interpret it: a
// step reads some *slots* of the row, which hold one word each, and writes others.

#include "gyre/math/felt252_field.hpp"
#include "gyre/math/matrix_view.hpp"
#include "gyre/math/row_opcode.hpp"
#include "gyre/math/wide.hpp"

namespace gyre::witness {

// A warp's slots must fit the shared memory that every supported GPU gives a block.
inline constexpr uint32_t kMostSlots = 768;
inline constexpr uint32_t kMostColumns = 1 << 13;
inline constexpr uint32_t kMostArrays = 1 << 13;
inline constexpr uint32_t kMostTables = 1 << 15;

struct alignas(16) Step {
  Opcode opcode;
  uint16_t destination;
  uint16_t n_operands;
  // A step on numbers of several words lists its operands' slots and then its results' among the
  // program's *places*, from the first immediate on.
  uint32_t immediates[2];
  uint16_t operands[2 * kMostProducts];
};

// An array in a device's memory.
struct BoundArray {
  uint32_t* words;
  size_t record_stride;
  size_t word_stride;
  uint32_t n_records;

  GYRE_HD uint32_t* at(uint32_t record, uint32_t word) const {
    return words + record * record_stride + word * word_stride;
  }
};

// Why a row failed.
struct Fault {
  enum class Cause : uint32_t { kNone, kNoRecord, kDivisor, kTooWide, kNotCanonical, kRequirement };

  Cause cause;
  uint32_t subject;  // The array or the column.
};

// Some rows of one table.
struct RowFrame {
  static constexpr uint64_t kNoFault = ~uint64_t{0};

  uint32_t table;
  uint32_t first_row;
  uint32_t n_rows;
  bool has_effects;  // Whether it counts and writes. Rows that are computed twice do so only once.
  MatrixView out;    // Its first row is `first_row`.
  uint64_t* fault;   // It keeps the least code, so every device reports the same one.

  GYRE_HD uint64_t code_of(uint32_t index, Fault found) const {
    return uint64_t{table} << 48 | uint64_t{first_row + index} << 16 |
           static_cast<uint32_t>(found.cause) * kMostColumns | found.subject;
  }
};

// The slots of one row, which lie among those of its neighbours.
struct RowSlots {
  uint32_t* first;
  uint32_t stride;

  GYRE_HD uint32_t& operator[](uint32_t slot) const { return first[slot * stride]; }

  GYRE_HD Felt252 felt(const uint16_t* places) const {
    uint32_t words[kFeltWords];
    GYRE_UNROLL
    for (uint32_t i = 0; i < kFeltWords; ++i) words[i] = (*this)[places[i]];
    return Felt252::from_words(words);
  }

  GYRE_HD void set_felt(const uint16_t* places, const Felt252& value) const {
    uint32_t words[kFeltWords];
    value.to_words(words);
    GYRE_UNROLL
    for (uint32_t i = 0; i < kFeltWords; ++i) (*this)[places[i]] = words[i];
  }
};

// If the step makes one word of up to three and cannot fault, this calls `use` with that function
// and returns true. So the CPU chooses once, and then loops over many rows.
template <class Use>
GYRE_HD bool with_word_function(const Step& step, Use use) {
  using Word = uint32_t;
  const uint32_t i = step.immediates[0];
  const uint32_t j = step.immediates[1];
  switch (step.opcode) {
    case Opcode::kConstant: return use([i](Word, Word, Word) { return i; });
    case Opcode::kAdd: return use([](Word a, Word b, Word) { return a + b; });
    case Opcode::kSubtract: return use([](Word a, Word b, Word) { return a - b; });
    case Opcode::kMultiply: return use([](Word a, Word b, Word) { return a * b; });
    case Opcode::kAnd: return use([](Word a, Word b, Word) { return a & b; });
    case Opcode::kOr: return use([](Word a, Word b, Word) { return a | b; });
    case Opcode::kXor: return use([](Word a, Word b, Word) { return a ^ b; });
    case Opcode::kShiftLeft: return use([](Word a, Word b, Word) { return b < 32 ? a << b : 0; });
    case Opcode::kShiftRight: return use([](Word a, Word b, Word) { return b < 32 ? a >> b : 0; });
    case Opcode::kEqual: return use([](Word a, Word b, Word) { return a == b ? 1U : 0U; });
    case Opcode::kLess: return use([](Word a, Word b, Word) { return a < b ? 1U : 0U; });
    case Opcode::kSelect: return use([](Word a, Word b, Word c) { return a != 0 ? b : c; });
    case Opcode::kSlice:
      return use(
          [i, j](Word a, Word b, Word) { return (a >> i | b << 1 << (31 - i)) & ~0U >> (32 - j); });
    case Opcode::kFieldAdd:
      return use([](Word a, Word b, Word) { return (M31{a} + M31{b}).value; });
    case Opcode::kFieldSubtract:
      return use([](Word a, Word b, Word) { return (M31{a} - M31{b}).value; });
    default: return false;
  }
}

// Nonzero if kJoin faults.
GYRE_HD uint32_t bits_beyond_join(uint32_t high, uint32_t low, uint32_t n_bits) {
  return high >> (32 - n_bits) | low >> n_bits;
}

// These two return false for a divisor of 0.

GYRE_HD bool run_felt_step(Opcode opcode, const uint16_t* places, RowSlots slots) {
  const Felt252 a = slots.felt(places);
  Felt252 b = slots.felt(places + kFeltWords);
  if (opcode == Opcode::kFeltDivide) b = field_inverse(b);
  slots.set_felt(places + 2 * kFeltWords, opcode == Opcode::kFeltAdd        ? field_sum(a, b)
                                          : opcode == Opcode::kFeltSubtract ? field_difference(a, b)
                                                                            : field_product(a, b));
  return opcode != Opcode::kFeltDivide || !is_zero(b);
}

GYRE_HD bool run_wide_step(Opcode opcode, uint32_t n, const uint16_t* places, RowSlots slots) {
  uint32_t a[kMostWideWords + 1] = {};
  uint32_t b[kMostWideWords] = {};
  uint32_t result[kMostWideWords] = {};
  for (uint32_t i = 0; i < n; ++i) {
    result[i] = a[i] = slots[places[i]];
    b[i] = slots[places[n + i]];
  }
  if (opcode == Opcode::kWideAdd) wide::add_multiple(result, b, 1, n);
  if (opcode == Opcode::kWideSubtract) wide::subtract_multiple(result, b, 1, n);
  if (opcode == Opcode::kWideMultiply) wide::multiply(a, b, n, result);
  const bool is_defined = opcode != Opcode::kWideDivide || wide::divide(a, b, n, result);
  for (uint32_t i = 0; i < n; ++i) slots[places[2 * n + i]] = result[i];
  return is_defined;
}

GYRE_HD bool is_felt_step(Opcode opcode) {
  return opcode >= Opcode::kFeltAdd && opcode <= Opcode::kFeltDivide;
}

GYRE_HD bool is_wide_step(Opcode opcode) {
  return opcode >= Opcode::kWideAdd && opcode <= Opcode::kWideDivide;
}

}  // namespace gyre::witness
