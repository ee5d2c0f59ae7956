#include "gyre/swirl/hashing.hpp"

#include <algorithm>

#include "gyre/base/utility.hpp"
#include "gyre/math/hash.hpp"
#include "gyre/math/poseidon2.hpp"

namespace gyre::swirl {
namespace {

Digest digest_of(const SpongeState& state) {
  Digest digest;
  std::copy_n(state.begin(), digest.size(), digest.begin());
  return digest;
}

void absorb(SpongeState& state, std::span<const BabyBear> row, size_t first) {
  std::copy_n(&row[first], std::min(kPoseidon2Rate, row.size() - first), state.begin());
}

SpongeState joined(const Digest& left, const Digest& right) {
  SpongeState state;
  std::ranges::copy(right, std::ranges::copy(left, state.begin()).out);
  return state;
}

}  // namespace

void permute(SpongeState& state) { packed::permute_poseidon2(state); }

Digest hash_row(std::span<const BabyBear> values) {
  SpongeState state{};
  for (size_t first = 0; first < values.size(); first += kPoseidon2Rate) {
    absorb(state, values, first);
    permute(state);
  }
  return digest_of(state);
}

Digest hash_pair(const Digest& left, const Digest& right) {
  SpongeState state = joined(left, right);
  permute(state);
  return digest_of(state);
}

std::vector<Digest> hash_rows(std::span<const std::span<const BabyBear>> rows) {
  std::vector<SpongeState> states(rows.size());
  for (size_t first = 0; !rows.empty() && first < rows[0].size(); first += kPoseidon2Rate) {
    for (size_t i = 0; i < rows.size(); ++i) absorb(states[i], rows[i], first);
    packed::permute_poseidon2_each(states);
  }
  return map_vector(states, digest_of);
}

std::vector<Digest> hash_pairs(std::span<const Digest> children) {
  std::vector<SpongeState> states(children.size() / 2);
  for (size_t i = 0; i < states.size(); ++i)
    states[i] = joined(children[2 * i], children[2 * i + 1]);
  packed::permute_poseidon2_each(states);
  return map_vector(states, digest_of);
}

}  // namespace gyre::swirl
