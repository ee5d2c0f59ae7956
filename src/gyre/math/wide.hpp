#pragma once

// Unsigned integers of n words, the lowest first, modulo 2^(32n). A result overlaps no operand.

#include "gyre/math/portable.hpp"

namespace gyre::wide {

// sum += factor·term. Returns the carry out.
GYRE_HD uint32_t add_multiple(uint32_t* sum, const uint32_t* term, uint32_t factor, uint32_t n) {
  uint64_t carry = 0;
  for (uint32_t i = 0; i < n; ++i) {
    carry += uint64_t{term[i]} * factor + sum[i];
    sum[i] = static_cast<uint32_t>(carry);
    carry >>= 32;
  }
  return static_cast<uint32_t>(carry);
}

// rest -= factor·term. Returns the borrow out.
GYRE_HD uint32_t subtract_multiple(uint32_t* rest, const uint32_t* term, uint32_t factor,
                                   uint32_t n) {
  uint64_t borrow = 0;
  for (uint32_t i = 0; i < n; ++i) {
    borrow += uint64_t{term[i]} * factor;
    const auto low = static_cast<uint32_t>(borrow);
    borrow = (borrow >> 32) + (rest[i] < low ? 1 : 0);
    rest[i] -= low;
  }
  return static_cast<uint32_t>(borrow);
}

GYRE_HD void multiply(const uint32_t* a, const uint32_t* b, uint32_t n, uint32_t* product) {
  for (uint32_t i = 0; i < n; ++i) product[i] = 0;
  for (uint32_t i = 0; i < n; ++i) add_multiple(product + i, a, b[i], n - i);
}

// By fewer than 32 bits. Returns those that leave the top.
GYRE_HD uint32_t shift_left(uint32_t* words, uint32_t n, uint32_t n_bits) {
  uint64_t carry = 0;
  for (uint32_t i = 0; i < n; ++i) {
    carry |= uint64_t{words[i]} << n_bits;
    words[i] = static_cast<uint32_t>(carry);
    carry >>= 32;
  }
  return static_cast<uint32_t>(carry);
}

// Long division. It overwrites both operands, and `rest` has room for n + 1 words. Returns false if
// the divisor is 0.
GYRE_HD bool divide(uint32_t* rest, uint32_t* divisor, uint32_t n, uint32_t* quotient) {
  for (uint32_t i = 0; i < n; ++i) quotient[i] = 0;
  uint32_t length = n;
  while (length > 0 && divisor[length - 1] == 0) --length;
  if (length == 0) return false;
  // With the divisor's top bit set, its top word overestimates a digit by two at most.
  const uint32_t n_bits = 31 - floor_log2(divisor[length - 1]);
  shift_left(divisor, length, n_bits);
  rest[n] = shift_left(rest, n, n_bits);
  for (uint32_t place = n - length + 1; place-- > 0;) {
    uint32_t* window = rest + place;
    const uint64_t estimate =
        (uint64_t{window[length]} << 32 | window[length - 1]) / divisor[length - 1];
    uint32_t digit = estimate >> 32 == 0 ? static_cast<uint32_t>(estimate) : ~0U;
    int64_t top = int64_t{window[length]} - subtract_multiple(window, divisor, digit, length);
    for (; top < 0; --digit) top += add_multiple(window, divisor, 1, length);
    quotient[place] = digit;
  }
  return true;
}

}  // namespace gyre::wide
