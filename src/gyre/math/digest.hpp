#pragma once

#include <array>
#include <cstdint>

namespace gyre {

// The hash of both the channel and the Merkle trees. The numbers are those of the proof file.
enum class Hash : uint32_t { kBlake2s = 0, kBlake2sM31 = 1, kPoseidon252 = 2 };

inline constexpr size_t kDigestWords = 8;

// Little-endian words. Under Poseidon252, of a canonical field element.
using Digest = std::array<uint32_t, kDigestWords>;

}  // namespace gyre
