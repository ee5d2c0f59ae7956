// Every packing, padding and tag here is fixed by Stwo.

#include "gyre/circle/channel.hpp"

#include <algorithm>
#include <bit>

#include "gyre/base/bytes.hpp"
#include "gyre/math/hash.hpp"
#include "gyre/math/poseidon252.hpp"

namespace gyre::circle {
namespace {

constexpr uint32_t kGrindingTag = 0x12345678;
constexpr uint64_t kPoseidonDrawTag = 3;
constexpr size_t kWordsInFelt = 7;

Felt252 felt_of(uint64_t value) { return {{value, 0, 0, 0}}; }
Felt252 felt_of(const Digest& digest) { return Felt252::from_words(digest.data()); }

Digest digest_of(const Felt252& felt) {
  Digest digest;
  felt.to_words(digest.data());
  return digest;
}

Digest poseidon_sponge(std::vector<Felt252> message) {
  message.push_back(felt_of(1));
  message.resize((message.size() + 1) / 2 * 2);
  HadesState state{};
  for (size_t i = 0; i < message.size(); i += 2) poseidon_absorb(state, message[i], message[i + 1]);
  return digest_of(from_montgomery(state.elements[0]));
}

ByteWriter bytes_of(std::span<const uint32_t> first, std::span<const uint32_t> second) {
  ByteWriter writer;
  for (const uint32_t word : first) writer.u32(word);
  for (const uint32_t word : second) writer.u32(word);
  return writer;
}

Digest blake(Hash hash, const ByteWriter& message) {
  static_assert(kHashes.size() == 3, "say here how a transcript is packed for the new hash");
  return blake2s(message.bytes(), hash == Hash::kBlake2sM31);
}

Digest hash_with_u64(Hash hash, const Digest& digest, uint64_t value) {
  if (hash == Hash::kPoseidon252) {
    return digest_of(poseidon_compress(felt_of(digest), felt_of(value)));
  }
  ByteWriter message = bytes_of(digest, {});
  message.u64(value);
  return blake(hash, message);
}

}  // namespace

void Channel::advance(const Digest& digest) {
  digest_ = digest;
  n_draws_ = 0;
}

void Channel::mix_words(std::span<const uint32_t> words) {
  if (!is_poseidon()) return advance(blake(hash_, bytes_of(digest_, words)));
  std::vector<Felt252> message{felt_of(digest_)};
  for (size_t first = 0; first < words.size(); first += kWordsInFelt) {
    const size_t count = std::min(kWordsInFelt, words.size() - first);
    Felt252& packed = message.emplace_back();
    for (size_t i = 0; i < kWordsInFelt; ++i) {
      packed.append_digit(i < count ? words[first + i] : 0, 32);
    }
    mark_length(packed, static_cast<uint32_t>(count % kWordsInFelt));
  }
  advance(poseidon_sponge(std::move(message)));
}

void Channel::mix_u64(uint64_t value) { advance(hash_with_u64(hash_, digest_, value)); }

void Channel::mix_qm31s(std::span<const QM31> values) {
  std::vector<uint32_t> words;
  for (const QM31& value : values) {
    for (const M31 coordinate : value.coordinates) words.push_back(coordinate.value);
  }
  if (!is_poseidon()) return mix_words(words);
  std::vector<Felt252> message{felt_of(digest_)};
  for (size_t i = 0; i < words.size(); ++i) {
    if (i % 8 == 0) message.push_back(felt_of(1));
    message.back().append_digit(words[i], 31);
  }
  advance(poseidon_sponge(std::move(message)));
}

void Channel::mix_root(const Digest& root) { advance(hash_pair(hash_, digest_, root)); }

void Channel::mix_settings(const Settings& settings) {
  settings.require_number_of_queries();
  const QM31 values[] = {{{M31{settings.pow_bits}, M31{settings.log_blowup},
                           M31{settings.n_queries}, M31{settings.log_last_layer}}},
                         {{M31{settings.fold_step}, M31{settings.log_lifting.value_or(0)}}}};
  mix_qm31s(values);
}

Digest Channel::draw_digest() {
  const uint32_t counter = n_draws_++;
  if (is_poseidon()) {
    return digest_of(poseidon_compress(felt_of(digest_), felt_of(counter), kPoseidonDrawTag));
  }
  ByteWriter message = bytes_of(digest_, {&counter, 1});
  message.raw({"\0", 1});
  return blake(hash_, message);
}

std::vector<uint32_t> Channel::draw_words() {
  const Digest drawn = draw_digest();
  return {drawn.begin(), drawn.begin() + (is_poseidon() ? kWordsInFelt : kDigestWords)};
}

std::array<M31, 8> Channel::draw_m31s() {
  Digest drawn = draw_digest();
  std::array<M31, 8> values{};
  if (is_poseidon()) {
    for (size_t i = 0; i < values.size(); ++i) {
      const size_t word = 31 * i / 32;
      const uint64_t window = drawn[word] | uint64_t{drawn[word + 1]} << 32;
      values[i] = M31::reduce(window >> (31 * i % 32) & M31::kModulus);
    }
    return values;
  }
  // Below 2p every residue has two words, so the values are uniform.
  while (std::ranges::max(drawn) >= 2 * M31::kModulus) drawn = draw_digest();
  std::ranges::transform(drawn, values.begin(),
                         [](uint32_t word) { return M31::reduce_once(word); });
  return values;
}

QM31 Channel::draw_qm31() { return draw_qm31s(1).front(); }

std::vector<QM31> Channel::draw_qm31s(size_t count) {
  std::vector<QM31> values;
  while (values.size() < count) {
    const auto pair = std::bit_cast<std::array<QM31, 2>>(draw_m31s());
    values.insert(values.end(), pair.begin(), pair.end());
  }
  values.resize(count);
  return values;
}

Digest Channel::grinding_seed(uint32_t n_bits) const {
  if (is_poseidon()) {
    return poseidon_sponge({felt_of(kGrindingTag), felt_of(digest_), felt_of(n_bits)});
  }
  const uint32_t prefix[] = {kGrindingTag, 0, 0, 0};
  ByteWriter message = bytes_of(prefix, digest_);
  message.u32(n_bits);
  return blake(hash_, message);
}

bool Channel::accepts_nonce(uint32_t n_bits, uint64_t nonce) const {
  const uint32_t lowest = hash_with_u64(hash_, grinding_seed(n_bits), nonce)[0];
  return static_cast<uint32_t>(std::countr_zero(lowest)) >= n_bits;
}

}  // namespace gyre::circle
