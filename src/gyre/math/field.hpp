#pragma once

#include "gyre/math/baby_bear.hpp"
#include "gyre/math/m31.hpp"

namespace gyre {

// Names a base field at run time. A *word* is an element as that field's type stores it.
enum class Field : uint32_t { kM31, kBabyBear };

template <class F>
inline constexpr Field kFieldOf = F::kModulus == M31::kModulus ? Field::kM31 : Field::kBabyBear;

GYRE_HD constexpr uint32_t modulus_of(Field field) {
  return field == Field::kM31 ? M31::kModulus : BabyBear::kModulus;
}

// For an integer below the modulus.
GYRE_HD constexpr uint32_t word_of(Field field, uint32_t integer) {
  return field == Field::kM31 ? integer : BabyBear::from(integer).value;
}

}  // namespace gyre
