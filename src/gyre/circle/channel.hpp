#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "gyre/base/export.hpp"
#include "gyre/circle/settings.hpp"
#include "gyre/math/digest.hpp"
#include "gyre/math/qm31.hpp"

namespace gyre::circle {

// The Fiat-Shamir transcript: bit for bit Stwo's channel of the same hash.
class GYRE_API Channel {
 public:
  // A digest resumes a channel that has just mixed something.
  explicit Channel(Hash hash, const Digest& digest = {}) : hash_(hash), digest_(digest) {}

  Hash hash() const { return hash_; }
  const Digest& digest() const { return digest_; }

  void mix_words(std::span<const uint32_t> words);
  void mix_u64(uint64_t value);
  void mix_qm31s(std::span<const QM31> values);
  void mix_root(const Digest& root);
  void mix_settings(const Settings& settings);

  // Eight words, or seven under Poseidon252.
  std::vector<uint32_t> draw_words();
  // One draw yields two elements, so two calls of the first differ from one of the second.
  QM31 draw_qm31();
  std::vector<QM31> draw_qm31s(size_t count);

  // A nonce is valid if its hash with this seed ends in `n_bits` zeros, for up to 32 bits.
  Digest grinding_seed(uint32_t n_bits) const;
  bool accepts_nonce(uint32_t n_bits, uint64_t nonce) const;

 private:
  bool is_poseidon() const { return hash_ == Hash::kPoseidon252; }
  void advance(const Digest& digest);
  Digest draw_digest();
  std::array<M31, 8> draw_m31s();

  Hash hash_;
  Digest digest_;
  uint32_t n_draws_ = 0;
};

}  // namespace gyre::circle
