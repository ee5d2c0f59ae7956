#pragma once

// The random coefficients of a hidden proof's columns: see docs/specification/hiding.md.

#include "gyre/math/m31.hpp"

namespace gyre {

struct MaskKey {
  uint32_t words[8];
};

// RFC 8439's block function. `position` is its counter, and then its nonce.
GYRE_HD void chacha20_block(const MaskKey& key, const uint32_t (&position)[4],
                            uint32_t (&out)[16]) {
  uint32_t start[16] = {0x61707865, 0x3320646e, 0x79622d32, 0x6b206574};
  GYRE_UNROLL
  for (int i = 0; i < 12; ++i) start[4 + i] = i < 8 ? key.words[i] : position[i % 4];
  GYRE_UNROLL
  for (int i = 0; i < 16; ++i) out[i] = start[i];
  const auto stir = [&](int sum, int term, int target, int n_bits) {
    out[sum] += out[term];
    const uint32_t mixed = out[target] ^ out[sum];
    out[target] = mixed << n_bits | mixed >> (32 - n_bits);
  };
  for (int round = 0; round < 10; ++round) {
    GYRE_UNROLL
    for (int quarter = 0; quarter < 8; ++quarter) {
      const int slant = quarter / 4;  // The columns, and then the diagonals.
      const int a = quarter % 4;
      const int b = 4 + (a + slant) % 4;
      const int c = 8 + (a + 2 * slant) % 4;
      const int d = 12 + (a + 3 * slant) % 4;
      stir(a, b, d, 16);
      stir(c, d, b, 12);
      stir(a, b, d, 8);
      stir(c, d, b, 7);
    }
  }
  GYRE_UNROLL
  for (int i = 0; i < 16; ++i) out[i] += start[i];
}

// Of some polynomials, the first `n_kept` coefficients are given. The others up to `n_filled`
// become random, and the rest zero. Their values on the canonic coset of `n_kept` points stay the
// same.
struct MaskJob {
  MaskKey key;
  uint32_t stream;  // With the column, it tells one polynomial of a proof from all others.
  uint32_t first_column;
  uint32_t n_kept;  // A power of two, or zero.
  uint32_t n_filled;

  // A *quad* is four neighbouring coefficients. The quads before this one do not change.
  GYRE_HD uint32_t first_quad() const { return n_filled > 2 * n_kept ? 0 : n_kept / 4; }

  // An element takes 128 bits, so that its bias is below 2^-120. 2^32 is 2.
  GYRE_HD void operator()(uint32_t column, uint32_t quad, M31 (&drawn)[4]) const {
    uint32_t block[16];
    chacha20_block(key, {quad, first_column + column, stream, 0}, block);
    GYRE_UNROLL
    for (int i = 0; i < 4; ++i) {
      uint64_t sum = 0;
      GYRE_UNROLL
      for (int k = 0; k < 4; ++k) sum += uint64_t{block[4 * i + k]} << k;
      drawn[i] = M31::reduce(sum);
    }
  }
};

// `draw` is the job itself, but in tests.
template <class Draw>
GYRE_HD void mask_quad(const MaskJob& job, const Draw& draw, uint32_t column, uint32_t quad,
                       uint32_t* coefficients) {
  M31 drawn[4] = {};
  if (4 * quad + 4 > job.n_kept && 4 * quad < job.n_filled) draw(column, quad, drawn);
  GYRE_UNROLL
  for (uint32_t i = 0; i < 4; ++i) {
    const uint32_t own = 4 * quad + i;
    if (own >= job.n_kept) {
      coefficients[own] = own < job.n_filled ? drawn[i].value : 0;
      continue;
    }
    // On the coset, the basis polynomial that is k·n_kept further on equals this one's times 0 if
    // k is odd, and otherwise times -1 and 1 by turns.
    M31 sum{coefficients[own]};
    for (uint32_t k = 2; k * job.n_kept + own < job.n_filled; k += 2) {
      const uint32_t other = k * job.n_kept + own;
      M31 others[4];
      draw(column, other / 4, others);
      sum = k % 4 == 2 ? sum + others[other % 4] : sum - others[other % 4];
    }
    coefficients[own] = sum.value;
  }
}

}  // namespace gyre
