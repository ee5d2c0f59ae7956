#pragma once

// A *row hasher* is a class that hashes a Merkle tree's leaves and parents, with the members of
// Blake2s: `kStateWords`, `state`, a constructor from HashTraits::reduces, `absorb`, `finish`,
// `hash_pair` and `try_nonce`. The verifier and both backends are templates over it.
//
// To add a hash for Circle:
// 1. Write its row hasher in this folder, and add it to `with_hasher` below.
// 2. Give it a number and a row of traits in digest.hpp, and the number in capi/circle_settings.h.
// 3. Describe its kernels in kernels/hashing.hpp, define them as kernels/blake2s.cu does, and list
//    that file in cmake/Cuda.cmake.
// 4. Say in circle/channel.cpp how a transcript is packed for it.

#include "gyre/math/blake2s.hpp"
#include "gyre/math/digest.hpp"
#include "gyre/math/poseidon252.hpp"

namespace gyre {

// Calls `use` with the type of the row hasher. `Word` is uint32_t, or a vector that hashes a row in
// each lane. A hash without a vector form ignores it, as the type of its `state` shows.
template <class Word = uint32_t, class Use>
auto with_hasher(Hash hash, Use use) {
  switch (hash) {
    case Hash::kPoseidon252: return use(std::type_identity<Poseidon252>());
    case Hash::kBlake2s:
    case Hash::kBlake2sM31: break;
  }
  return use(std::type_identity<Blake2s<Word>>());
}

}  // namespace gyre
