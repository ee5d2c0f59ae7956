#pragma once

#include "gyre/math/portable.hpp"

namespace gyre::witness {

// The operations of a row program: see witness/program.hpp. Below, a, b and c are the operands, and
// i and j the immediates. An operation that *faults* makes the whole witness bad input.
enum class Opcode : uint32_t {
  kConstant,   // i.
  kParameter,  // The table's parameter i.
  kRow,        // The row's index, in stored order.

  // Modulo 2^32. A shift by 32 or more gives 0, and a comparison 1 or 0.
  kAdd,
  kSubtract,
  kMultiply,
  kAnd,
  kOr,
  kXor,
  kShiftLeft,
  kShiftRight,
  kEqual,
  kLess,
  kSelect,  // b if a is not 0, and otherwise c.
  kSlice,   // j bits of a + 2^32·b, from bit i on. i is below 32, and j from 1 to 32.
  kJoin,    // a·2^i + b, for i from 1 to 31. It faults unless b and the result fit.

  // In M31, on canonical operands.
  kFieldAdd,
  kFieldSubtract,
  kFieldMultiply,
  kFieldInverse,  // 0 for 0.
  kFieldDot,      // The sum of the products of one to four pairs.

  // Two numbers of eight words each, the lowest word first, give a canonical one modulo Starknet's
  // prime. Division by 0 faults.
  kFeltAdd,
  kFeltSubtract,
  kFeltMultiply,
  kFeltDivide,

  // Two unsigned numbers of n words each give one, modulo 2^(32n). n is at most kMostWideWords.
  // Division rounds down, and faults on 0.
  kWideAdd,
  kWideSubtract,
  kWideMultiply,
  kWideDivide,

  // These take word j of record a of array i, and fault if there is no such record. If b is 0 they
  // do nothing, and a read gives 0.
  kRead,
  kCount,  // Adds 1.
  kWrite,  // Sets it to c. No two rows may write one word.

  kStore,    // a is the row's cell in column i. It faults unless a is canonical.
  kRequire,  // It faults if a is 0.
  kCall,     // The results of function i, which is an earlier one, on the operands.
};

inline constexpr uint32_t kFeltWords = 8;
inline constexpr uint32_t kMostWideWords = 24;
inline constexpr uint32_t kMostProducts = 4;

}  // namespace gyre::witness
