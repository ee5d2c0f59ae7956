#pragma once

// Starknet's Poseidon: the Hades permutation of three field elements with x³, and its sponge.

#include "gyre/math/felt252.hpp"
#include "gyre/math/poseidon252_constants.hpp"

namespace gyre {

// Montgomery forms below 2p.
struct HadesState {
  Felt252 elements[3];
};

// Not forced inline: it is long, and gains nothing from its callers.
#ifdef __CUDACC__
__device__ __noinline__
#endif
    inline HadesState
    permute(HadesState state) {
  constexpr int kHalfFullRounds = 4;
  constexpr int kPartialRounds = 83;
  const Felt252* constant = kHadesConstants;
  const auto substitute = [&constant](Felt252& x) {
    const Felt252 shifted = x + *constant++;
    x = montgomery_product(montgomery_product(shifted, shifted), shifted);
  };
  auto& [a, b, c] = state.elements;
  for (int round = 0; round < 2 * kHalfFullRounds + kPartialRounds; ++round) {
    if (round < kHalfFullRounds || round >= kHalfFullRounds + kPartialRounds) {
      substitute(a);
      substitute(b);
    }
    substitute(c);
    // The rows are (3, 1, 1), (1, -1, 1) and (1, 1, -2). Multiples of p keep them positive.
    const Felt252 a_plus_c = a + c;
    const Felt252 a_plus_b = a + b;
    const Felt252 top = a_plus_c + a_plus_b + a;
    b = reduce_weakly(a_plus_c + Felt252::modulus_times(2) - b);
    c = reduce_weakly(a_plus_b + Felt252::modulus_times(4) - c - c);
    a = reduce_weakly(top);
  }
  return state;
}

#ifdef __CUDACC__
#define GYRE_POSEIDON __device__ __forceinline__
#else
#define GYRE_POSEIDON inline
#endif

// These take and return plain integers.
GYRE_POSEIDON Felt252 poseidon_compress(const Felt252& a, const Felt252& b, uint64_t tag = 2) {
  const HadesState start{
      {to_montgomery(a), to_montgomery(b), to_montgomery(Felt252{{tag, 0, 0, 0}})}};
  return from_montgomery(permute(start).elements[0]);
}

// The sponge has rate two. A message ends with a one, and then a zero if needed.
GYRE_POSEIDON void poseidon_absorb(HadesState& state, const Felt252& a, const Felt252& b) {
  state.elements[0] = reduce_weakly(state.elements[0] + to_montgomery(a));
  state.elements[1] = reduce_weakly(state.elements[1] + to_montgomery(b));
  state = permute(state);
}

// Stwo marks a partly filled element with its number of words, in the bits from 248.
GYRE_POSEIDON void mark_length(Felt252& packed, uint32_t n_words) {
  packed.limbs[3] += uint64_t{n_words} << 56;
}

// A row hasher, as Blake2s is. Eight values of M31 fill a field element.
class Poseidon252 {
 public:
  static constexpr int kStateWords = 24;

  uint32_t state[kStateWords] = {};

  GYRE_POSEIDON explicit Poseidon252(bool /*reduces*/) {}

  GYRE_POSEIDON void absorb(const uint32_t (&block)[16], uint64_t /*n_words*/) {
    absorb_pair(pack(block, 8), pack(block + 8, 8));
  }

  GYRE_POSEIDON void finish(const uint32_t (&block)[16], uint64_t n_words, uint32_t (&digest)[8]) {
    const uint32_t n_left = n_words == 0 ? 0 : static_cast<uint32_t>((n_words - 1) % 16) + 1;
    const Felt252 one{{1, 0, 0, 0}};
    if (n_left > 8) absorb_pair(pack(block, 8), pack(block + 8, n_left - 8));
    if (n_left > 8 || n_left == 0) {
      absorb_pair(one, Felt252{});
    } else {
      absorb_pair(pack(block, n_left), one);
    }
    from_montgomery(Felt252::from_words(state)).to_words(digest);
  }

  GYRE_POSEIDON static void hash_pair(const uint32_t (&children)[16], uint32_t (&digest)[8]) {
    poseidon_compress(Felt252::from_words(children), Felt252::from_words(children + 8))
        .to_words(digest);
  }

  GYRE_POSEIDON static uint32_t try_nonce(const uint32_t (&seed)[8], uint32_t low, uint32_t high) {
    const Felt252 nonce{{uint64_t{high} << 32 | low, 0, 0, 0}};
    return static_cast<uint32_t>(poseidon_compress(Felt252::from_words(seed), nonce).limbs[0]);
  }

 private:
  GYRE_POSEIDON static Felt252 pack(const uint32_t* values, uint32_t count) {
    Felt252 packed{};
    GYRE_UNROLL
    for (uint32_t i = 0; i < 8; ++i) {
      if (i < count) packed.append_digit(values[i], 31);
    }
    mark_length(packed, count % 8);
    return packed;
  }

  GYRE_POSEIDON void absorb_pair(const Felt252& a, const Felt252& b) {
    HadesState sponge{{Felt252::from_words(state), Felt252::from_words(state + 8),
                       Felt252::from_words(state + 16)}};
    poseidon_absorb(sponge, a, b);
    GYRE_UNROLL
    for (int i = 0; i < 3; ++i) sponge.elements[i].to_words(state + 8 * i);
  }
};

}  // namespace gyre
