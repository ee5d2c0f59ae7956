// Replaces circle/channel.cpp. Its challenges ignore all that is mixed in, so that proofs of
// different witnesses can be compared under the same ones.

#include "gyre/circle/channel.hpp"
#include "gyre/math/hash.hpp"

namespace gyre::circle {

void Channel::mix_words(std::span<const uint32_t> /*words*/) {}
void Channel::mix_u64(uint64_t /*value*/) {}
void Channel::mix_qm31s(std::span<const QM31> /*values*/) {}
void Channel::mix_root(const Digest& /*root*/) {}
void Channel::mix_settings(const Settings& /*settings*/) {}

std::vector<uint32_t> Channel::draw_words() {
  const Digest drawn = blake2s(std::to_string(n_draws_++));
  return {drawn.begin(), drawn.end()};
}

QM31 Channel::draw_qm31() {
  const std::vector<uint32_t> words = draw_words();
  return {
      {M31::reduce(words[0]), M31::reduce(words[1]), M31::reduce(words[2]), M31::reduce(words[3])}};
}

std::vector<QM31> Channel::draw_qm31s(size_t count) {
  std::vector<QM31> values(count);
  for (QM31& value : values) value = draw_qm31();
  return values;
}

Digest Channel::grinding_seed(uint32_t /*n_bits*/) const { return digest_; }
// NOLINTNEXTLINE(readability-convert-member-functions-to-static): the real one is not.
bool Channel::accepts_nonce(uint32_t n_bits, uint64_t /*nonce*/) const { return n_bits == 0; }

}  // namespace gyre::circle
