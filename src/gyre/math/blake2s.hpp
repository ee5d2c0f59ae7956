#pragma once

// Blake2s-256 (RFC 7693) over any `Word` with the operations of uint32_t, such as a vector of them.

#include "gyre/math/m31.hpp"

namespace gyre {

template <int Bits>
GYRE_HD uint32_t rotate_right(uint32_t x) {
  return x >> Bits | x << (32 - Bits);
}

GYRE_HD uint32_t reduce_word(uint32_t x) {
  return M31::reduce_once((x & M31::kModulus) + (x >> 31)).value;
}

#ifdef __CUDA_ARCH__
// The xors and rotations fill a GPU's integer pipe, and a three-way sum would go there too. A
// product with a one that the compiler cannot see moves it to the idle multiplier.
static __constant__ uint32_t hidden_one = 1;
#endif

template <class Word>
GYRE_HD Word add_three(const Word& a, const Word& b, const Word& c) {
#ifdef __CUDA_ARCH__
  return a * hidden_one + b + c;
#else
  return a + b + c;
#endif
}

// A row hasher (see hashers.hpp). It absorbs a row in blocks of 16 words, of which the last goes to
// `finish`. Between blocks `state` may be stored, and resumed by every row that shares the prefix.
template <class Word>
class Blake2s {
 public:
  static constexpr int kStateWords = 8;

  Word state[kStateWords];

  // Stwo's Blake2s-M31 reduces each word of a digest modulo 2^31 - 1.
  GYRE_HD explicit Blake2s(bool reduces) : reduces_(reduces) {
    GYRE_UNROLL
    for (int i = 0; i < 8; ++i) state[i] = Word(initial(i) ^ (i == 0 ? kParameters : 0));
  }

  // The counts of words include the block's own.
  GYRE_HD void absorb(const Word (&block)[16], uint64_t n_words) {
    compress(block, 4 * n_words, false);
  }

  // The block is padded with zeros.
  GYRE_HD void finish(const Word (&block)[16], uint64_t n_words, Word (&digest)[8]) {
    finish_bytes(block, 4 * n_words, digest);
  }

  GYRE_HD void finish_bytes(const Word (&block)[16], uint64_t n_bytes, Word (&digest)[8]) {
    compress(block, n_bytes, true);
    GYRE_UNROLL
    for (int i = 0; i < 8; ++i) digest[i] = state[i];
    if (reduces_) {
      GYRE_UNROLL
      for (Word& word : digest) word = reduce_word(word);
    }
  }

  // `hash_pair` and `try_nonce` need a hasher that has absorbed nothing.
  GYRE_HD void hash_pair(const Word (&children)[16], Word (&digest)[8]) {
    finish(children, 16, digest);
  }

  // The lowest word of the hash that grinding tests.
  GYRE_HD Word try_nonce(const uint32_t (&seed)[8], const Word& low, uint32_t high) {
    Word block[16];
    GYRE_UNROLL
    for (int i = 0; i < 16; ++i) block[i] = Word(i < 8 ? seed[i] : 0);
    block[8] = low;
    block[9] = Word(high);
    Word digest[8];
    finish(block, 10, digest);
    return digest[0];
  }

 private:
  static constexpr uint32_t kParameters = 0x01010020;  // No key, no tree, 32 bytes out.

  GYRE_HD static constexpr uint32_t initial(int i) {
    constexpr uint32_t kWords[8] = {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,
                                    0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19};
    return kWords[i];
  }

  GYRE_HD static void mix(Word& a, Word& b, Word& c, Word& d, const Word& x, const Word& y) {
    a = add_three(a, x, b);
    d = rotate_right<16>(d ^ a);
    c = c + d;
    b = rotate_right<12>(b ^ c);
    a = add_three(a, y, b);
    d = rotate_right<8>(d ^ a);
    c = c + d;
    b = rotate_right<7>(b ^ c);
  }

  // The schedule's hexadecimal digits, from the left, are the message words' order.
  template <uint64_t Schedule>
  GYRE_HD static void round(Word (&v)[16], const Word (&m)[16]) {
    mix(v[0], v[4], v[8], v[12], m[Schedule >> 60], m[Schedule >> 56 & 15]);
    mix(v[1], v[5], v[9], v[13], m[Schedule >> 52 & 15], m[Schedule >> 48 & 15]);
    mix(v[2], v[6], v[10], v[14], m[Schedule >> 44 & 15], m[Schedule >> 40 & 15]);
    mix(v[3], v[7], v[11], v[15], m[Schedule >> 36 & 15], m[Schedule >> 32 & 15]);
    mix(v[0], v[5], v[10], v[15], m[Schedule >> 28 & 15], m[Schedule >> 24 & 15]);
    mix(v[1], v[6], v[11], v[12], m[Schedule >> 20 & 15], m[Schedule >> 16 & 15]);
    mix(v[2], v[7], v[8], v[13], m[Schedule >> 12 & 15], m[Schedule >> 8 & 15]);
    mix(v[3], v[4], v[9], v[14], m[Schedule >> 4 & 15], m[Schedule & 15]);
  }

  GYRE_HD void compress(const Word (&block)[16], uint64_t n_bytes, bool is_last) {
    Word v[16];
    GYRE_UNROLL
    for (int i = 0; i < 8; ++i) {
      v[i] = state[i];
      v[i + 8] = Word(initial(i));
    }
    v[12] = Word(initial(4) ^ static_cast<uint32_t>(n_bytes));
    v[13] = Word(initial(5) ^ static_cast<uint32_t>(n_bytes >> 32));
    v[14] = Word(is_last ? ~initial(6) : initial(6));
    round<0x0123456789abcdef>(v, block);
    round<0xea489fd61c02b753>(v, block);
    round<0xb8c052fdae367194>(v, block);
    round<0x7931dcbe265a40f8>(v, block);
    round<0x905724afe1bc683d>(v, block);
    round<0x2c6a0b834d75fe19>(v, block);
    round<0xc51fed4a0763928b>(v, block);
    round<0xdb7ec13950f4862a>(v, block);
    round<0x6fe9b308c2d714a5>(v, block);
    round<0xa2847615fb9e3cd0>(v, block);
    GYRE_UNROLL
    for (int i = 0; i < 8; ++i) state[i] = state[i] ^ v[i] ^ v[i + 8];
  }

  bool reduces_;
};

}  // namespace gyre
