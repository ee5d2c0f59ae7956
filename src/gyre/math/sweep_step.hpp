#pragma once

// What the steps of a sweep (air/compute/sweep.hpp) compute. The host's interpreter and the GPU's
// generated kernels both call these.

#include "gyre/math/field.hpp"

namespace gyre::sweep {

// Below, a, b and c are the operands. Every step is defined on any of them.
enum class Opcode : uint32_t {
  // Modulo 2^64.
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,     // 0 if b is 0.
  kRemainder,  // a if b is 0.
  kAnd,
  kOr,
  kXor,
  kShiftLeft,
  kShiftRight,
  kRotate,  // To the right.
  kEqual,
  kLess,
  kSelect,  // b if a is not 0, and otherwise c.
  kMix,     // Adds b to the fingerprint a.

  // On the low 32 bits.
  kAdd32,
  kSubtract32,
  kMultiply32,
  kRotate32,

  // In the field. All but the first take residues, and the last takes any exponent b.
  kReduce,
  kFieldAdd,
  kFieldSubtract,
  kFieldMultiply,
  kFieldPower,

  // The steps above depend on their operands alone.
  kConstant,
  kRows,
  kLength,  // Of an array.
  kAt,      // Word a of an array, or 0 past its end.
  kFind,    // The least number of the fingerprint a in an index, or kNotFound.
  kRow,
  kCell,     // The word of an array that is some rows on.
  kStarts,   // Whether the row is the first of its run.
  kCarried,  // What the row before left in a register of the run.

  // These have no result.
  kStore,  // a becomes the row's word of an array.
  kPut,    // b becomes word a of an array.
  kEnter,  // Gives the fingerprint a the number b in an index.
  kTally,  // Adds b to sum a of an array, unless a is kNotFound. A sum takes two words.
};

inline constexpr uint64_t kNotFound = ~uint64_t{0};

GYRE_HD constexpr uint64_t mix(uint64_t fingerprint, uint64_t value) {
  uint64_t hash = (fingerprint ^ value) * 0xbf58476d1ce4e5b9;
  hash = (hash ^ hash >> 32) * 0x94d049bb133111eb;
  return hash ^ hash >> 29;
}

// A product with one factor in Montgomery form is a plain residue.
template <uint32_t kModulus>
GYRE_HD constexpr uint32_t multiply_residues(uint32_t a, uint32_t b) {
  return kModulus == M31::kModulus ? (M31{a} * M31{b}).value
                                   : (BabyBear::from(a) * BabyBear{b}).value;
}

template <uint32_t kModulus, Opcode kOpcode>
// NOLINTNEXTLINE(readability-function-cognitive-complexity): a table, with a line for each opcode.
GYRE_HD constexpr uint64_t apply(uint64_t a, uint64_t b, uint64_t c) {
  const auto x = static_cast<uint32_t>(a);
  const auto y = static_cast<uint32_t>(b);
  if constexpr (kOpcode == Opcode::kAdd) return a + b;
  if constexpr (kOpcode == Opcode::kSubtract) return a - b;
  if constexpr (kOpcode == Opcode::kMultiply) return a * b;
  if constexpr (kOpcode == Opcode::kDivide) return b == 0 ? 0 : a / b;
  if constexpr (kOpcode == Opcode::kRemainder) return b == 0 ? a : a % b;
  if constexpr (kOpcode == Opcode::kAnd) return a & b;
  if constexpr (kOpcode == Opcode::kOr) return a | b;
  if constexpr (kOpcode == Opcode::kXor) return a ^ b;
  if constexpr (kOpcode == Opcode::kShiftLeft) return b < 64 ? a << b : 0;
  if constexpr (kOpcode == Opcode::kShiftRight) return b < 64 ? a >> b : 0;
  if constexpr (kOpcode == Opcode::kRotate) return a >> y % 64 | a << (0 - y) % 64;
  if constexpr (kOpcode == Opcode::kEqual) return a == b ? 1 : 0;
  if constexpr (kOpcode == Opcode::kLess) return a < b ? 1 : 0;
  if constexpr (kOpcode == Opcode::kSelect) return a != 0 ? b : c;
  if constexpr (kOpcode == Opcode::kMix) return mix(a, b);
  if constexpr (kOpcode == Opcode::kAdd32) return uint32_t{x + y};
  if constexpr (kOpcode == Opcode::kSubtract32) return uint32_t{x - y};
  if constexpr (kOpcode == Opcode::kMultiply32) return uint32_t{x * y};
  if constexpr (kOpcode == Opcode::kRotate32) return x >> y % 32 | x << (0 - y) % 32;
  if constexpr (kOpcode == Opcode::kReduce) return a % kModulus;
  if constexpr (kOpcode == Opcode::kFieldAdd) return x + y - (x + y < kModulus ? 0 : kModulus);
  if constexpr (kOpcode == Opcode::kFieldSubtract) return x - y + (x < y ? kModulus : 0);
  if constexpr (kOpcode == Opcode::kFieldMultiply) return multiply_residues<kModulus>(x, y);
  if constexpr (kOpcode == Opcode::kFieldPower) return power_modulo(x, b, kModulus);
}

// Words in the memory of whoever runs the sweep.
struct Array {
  uint32_t* words;
  uint64_t size;

  GYRE_HD uint32_t at(uint64_t position) const { return position < size ? words[position] : 0; }
};

// A hash table from fingerprints to numbers, in an array that starts as zeros. Its entries are a
// power of two, and never all taken.
class Index {
 public:
  static constexpr uint64_t kWordsInEntry = 4;

  struct __attribute__((may_alias)) Entry {
    uint64_t key;
    uint64_t complement;  // Of the number, so that an empty entry has kNotFound.
  };

  GYRE_HD explicit Index(Array array)
      : entries_(reinterpret_cast<Entry*>(array.words)), mask_(array.size / kWordsInEntry - 1) {}

  // The fingerprint's entry, or else the empty one where it belongs. `read(address, key)` gives an
  // entry's key, and may set one that is 0.
  template <class Read>
  GYRE_HD Entry& entry_of(uint64_t fingerprint, Read read) const {
    const uint64_t key = fingerprint | 1;
    for (uint64_t place = fingerprint >> 1;; ++place) {
      Entry& entry = entries_[place & mask_];
      const uint64_t found = read(&entry.key, key);
      if (found == 0 || found == key) return entry;
    }
  }

  GYRE_HD uint64_t find(uint64_t fingerprint) const {
    return ~entry_of(fingerprint, ReadOnly{}).complement;
  }

 private:
  struct ReadOnly {
    GYRE_HD uint64_t operator()(const uint64_t* address, uint64_t /*key*/) const {
      return *address;
    }
  };

  Entry* entries_;
  uint64_t mask_;
};

}  // namespace gyre::sweep
