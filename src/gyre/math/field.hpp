#pragma once

// math/ has the arithmetic that the host and the GPU share: fields, the circle, hashes, and the
// plain structs that describe an operation. Most of it is templates, so that one text runs on
// scalars, on vector lanes (packed/), in GPU threads and on a tape's symbolic values. It allocates
// nothing and knows no device.
//
// - Circle works over M31 and its extension QM31. SWIRL works over BabyBear and its extension
//   Quartic.
// - A *word* is a field element as memory holds it: the integer itself for M31, and its Montgomery
//   form for BabyBear.
// - A *view* borrows memory, which may be a GPU's. A *plane* holds one coordinate of every element
//   of a vector.
// - *Execution order* is the order of a trace's rows. *Stored order* is that of Stwo's bit-reversed
//   circle domain: see row_order.hpp.
// - To *lift* a column is to repeat its rows until it has a greater height.
// - A *node* numbers a block of a domain as in a binary heap: see Domain in circle.hpp.

#include "gyre/math/baby_bear.hpp"
#include "gyre/math/m31.hpp"

namespace gyre {

// Names a base field at run time.
enum class Field : uint32_t { kM31, kBabyBear };

template <class F>
inline constexpr Field kFieldOf = F::kModulus == M31::kModulus ? Field::kM31 : Field::kBabyBear;

GYRE_HD constexpr uint32_t modulus_of(Field field) {
  return field == Field::kM31 ? M31::kModulus : BabyBear::kModulus;
}

// The base is below the modulus, which is below 2^32.
GYRE_HD constexpr uint64_t power_modulo(uint64_t base, uint64_t exponent, uint64_t modulus) {
  uint64_t result = 1;
  for (; exponent != 0; exponent >>= 1, base = base * base % modulus) {
    if ((exponent & 1) != 0) result = result * base % modulus;
  }
  return result;
}

// The word that stands for an integer below the modulus.
GYRE_HD constexpr uint32_t word_of(Field field, uint32_t integer) {
  return field == Field::kM31 ? integer : BabyBear::from(integer).value;
}

}  // namespace gyre
