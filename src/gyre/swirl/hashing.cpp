#include "gyre/swirl/hashing.hpp"

#include <algorithm>

#include "gyre/math/hash.hpp"
#include "gyre/math/poseidon2.hpp"

namespace gyre::swirl {
namespace {

Digest digest_of(const SpongeState& state) {
  Digest digest;
  std::copy_n(state.begin(), digest.size(), digest.begin());
  return digest;
}

}  // namespace

void permute(SpongeState& state) { packed::permute_poseidon2(state); }

Digest hash_row(std::span<const BabyBear> values) {
  SpongeState state{};
  for (size_t first = 0; first < values.size(); first += kPoseidon2Rate) {
    std::copy_n(&values[first], std::min(kPoseidon2Rate, values.size() - first), state.begin());
    permute(state);
  }
  return digest_of(state);
}

Digest hash_pair(const Digest& left, const Digest& right) {
  SpongeState state;
  std::ranges::copy(right, std::ranges::copy(left, state.begin()).out);
  permute(state);
  return digest_of(state);
}

}  // namespace gyre::swirl
