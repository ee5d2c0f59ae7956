#pragma once

#include "gyre/math/portable.hpp"

namespace gyre {

// An unsigned integer of 256 bits, used for arithmetic modulo Starknet's prime
// p = 2^251 + 17·2^192 + 1. Nearly 32p fits, so sums are reduced lazily: each function states its
// bounds. Products are Montgomery's, with R = 2^256.
struct Felt252 {
  using Wide = unsigned __int128;
  static constexpr uint64_t kModulusTop = 0x0800000000000011;  // The other limbs are 1, 0, 0.

  uint64_t limbs[4];

  GYRE_HD static constexpr Felt252 modulus_times(uint64_t k) {
    return {{k, 0, 0, k * kModulusTop}};
  }

  GYRE_HD static Felt252 from_words(const uint32_t* words) {
    Felt252 x;
    GYRE_UNROLL
    for (int i = 0; i < 4; ++i) x.limbs[i] = words[2 * i] | uint64_t{words[2 * i + 1]} << 32;
    return x;
  }

  GYRE_HD void to_words(uint32_t* words) const {
    GYRE_UNROLL
    for (int i = 0; i < 8; ++i) words[i] = static_cast<uint32_t>(limbs[i / 2] >> (i % 2 * 32));
  }

  // Shifts left by 1 to 63 bits, and fills them with `digit`.
  GYRE_HD void append_digit(uint32_t digit, int n_bits) {
    GYRE_UNROLL
    for (int i = 3; i > 0; --i) limbs[i] = limbs[i] << n_bits | limbs[i - 1] >> (64 - n_bits);
    limbs[0] = limbs[0] << n_bits | digit;
  }

  GYRE_HD Wide half(int index) const { return Wide{limbs[2 * index + 1]} << 64 | limbs[2 * index]; }

  GYRE_HD static Felt252 from_halves(Wide low, Wide high) {
    return {{static_cast<uint64_t>(low), static_cast<uint64_t>(low >> 64),
             static_cast<uint64_t>(high), static_cast<uint64_t>(high >> 64)}};
  }
};

// Addition and subtraction wrap modulo 2^256.
GYRE_HD Felt252 operator+(const Felt252& a, const Felt252& b) {
  const Felt252::Wide low = a.half(0) + b.half(0);
  return Felt252::from_halves(low, a.half(1) + b.half(1) + (low < a.half(0) ? 1 : 0));
}

GYRE_HD Felt252 operator-(const Felt252& a, const Felt252& b) {
  return Felt252::from_halves(a.half(0) - b.half(0),
                              a.half(1) - b.half(1) - (a.half(0) < b.half(0) ? 1 : 0));
}

GYRE_HD bool is_canonical(const Felt252& x) {
  return x.limbs[3] < Felt252::kModulusTop ||
         (x.limbs[3] == Felt252::kModulusTop && (x.limbs[0] | x.limbs[1] | x.limbs[2]) == 0);
}

// Reduces any value to below 2p. The top five bits overestimate x / p by at most one.
GYRE_HD Felt252 reduce_weakly(const Felt252& x) {
  return x + Felt252::modulus_times(1) - Felt252::modulus_times(x.limbs[3] >> 59);
}

// a·b / R, below 2p, for a·b below 31p².
GYRE_HD Felt252 montgomery_product(const Felt252& a, const Felt252& b) {
  using Wide = Felt252::Wide;
  uint64_t t[8] = {};
  GYRE_UNROLL
  for (int i = 0; i < 4; ++i) {
    uint64_t carry = 0;
    GYRE_UNROLL
    for (int j = 0; j < 4; ++j) {
      const Wide sum = Wide{a.limbs[i]} * b.limbs[j] + t[i + j] + carry;
      t[i + j] = static_cast<uint64_t>(sum);
      carry = static_cast<uint64_t>(sum >> 64);
    }
    t[i + 4] = carry;
  }
  // m = t / p modulo R, where 1 / p = 1 - top·2^192. Then t - m·p is a multiple of R, and the upper
  // half of m·p is (m·top + m[3]) / 2^64.
  const uint64_t m[4] = {t[0], t[1], t[2], t[3] - t[0] * Felt252::kModulusTop};
  Felt252 upper;
  Wide sum = Wide{m[0]} * Felt252::kModulusTop + m[3];
  GYRE_UNROLL
  for (int i = 1; i < 4; ++i) {
    sum = Wide{m[i]} * Felt252::kModulusTop + static_cast<uint64_t>(sum >> 64);
    upper.limbs[i - 1] = static_cast<uint64_t>(sum);
  }
  upper.limbs[3] = static_cast<uint64_t>(sum >> 64);
  return Felt252{{t[4], t[5], t[6], t[7]}} + Felt252::modulus_times(1) - upper;
}

// Takes any value, and gives its Montgomery form, below 2p.
GYRE_HD Felt252 to_montgomery(const Felt252& x) {
  constexpr Felt252 kRSquared{
      {0xfffffd737e000401, 0x00000001330fffff, 0xffffffffff6f8000, 0x07ffd4ab5e008810}};
  return montgomery_product(x, kRSquared);
}

// Takes a Montgomery form, and gives the canonical value.
GYRE_HD Felt252 from_montgomery(const Felt252& x) {
  const Felt252 value = montgomery_product(x, Felt252{{1, 0, 0, 0}});
  return is_canonical(value) ? value : value - Felt252::modulus_times(1);
}

}  // namespace gyre
