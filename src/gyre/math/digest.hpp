#pragma once

// The hashes that Circle's channel and Merkle trees may use. hashers.hpp says how to add one.

#include <array>
#include <cstdint>
#include <string_view>

namespace gyre {

// The numbers are those of the proof file, and index kHashes.
enum class Hash : uint32_t { kBlake2s = 0, kBlake2sM31 = 1, kPoseidon252 = 2 };

inline constexpr size_t kDigestWords = 8;

// Little-endian words, in the hash's DigestForm.
using Digest = std::array<uint32_t, kDigestWords>;

enum class DigestForm {
  kBytes,    // Any 32 bytes.
  kM31s,     // Each word is reduced modulo 2^31 - 1.
  kFelt252,  // One canonical element of Starknet's field.
};

struct HashTraits {
  std::string_view name;
  DigestForm form;
  // Far slower than Blake2s. Work is then cut into smaller tasks, and a verifier
  // without a key accepts less of it.
  bool is_slow;
  // Stwo's grinding tries only the nonces whose low half is below 2^log_grinding_block.
  uint32_t log_grinding_block;

  constexpr bool reduces() const { return form == DigestForm::kM31s; }
};

inline constexpr std::array kHashes{HashTraits{"blake2s", DigestForm::kBytes, false, 20},
                                    HashTraits{"blake2s-m31", DigestForm::kM31s, false, 20},
                                    HashTraits{"poseidon252", DigestForm::kFelt252, true, 14}};

constexpr const HashTraits& traits_of(Hash hash) { return kHashes.at(static_cast<size_t>(hash)); }

}  // namespace gyre
