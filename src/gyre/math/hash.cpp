#include "gyre/math/hash.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "gyre/math/hashers.hpp"

namespace gyre {
namespace {

constexpr size_t kBlockBytes = 64;

// Absorbs all blocks but the last, which it leaves in `block`, padded with zeros.
template <class Hasher>
void absorb_up_to_last(Hasher& hasher, std::string_view bytes, uint32_t (&block)[16]) {
  size_t done = 0;
  for (; bytes.size() - done > kBlockBytes; done += kBlockBytes) {
    std::memcpy(block, bytes.data() + done, kBlockBytes);
    hasher.absorb(block, (done + kBlockBytes) / 4);
  }
  std::ranges::fill(block, 0);
  std::ranges::copy(bytes.substr(done), reinterpret_cast<char*>(block));
}

}  // namespace

Digest blake2s(std::string_view bytes, bool reduces) {
  Blake2s<uint32_t> hasher(reduces);
  uint32_t block[16];
  uint32_t digest[8];
  absorb_up_to_last(hasher, bytes, block);
  hasher.finish_bytes(block, bytes.size(), digest);
  return std::to_array(digest);
}

Digest hash_row(Hash hash, std::span<const M31> values) {
  const std::string_view bytes(reinterpret_cast<const char*>(values.data()), values.size_bytes());
  return with_hasher(hash, [&]<class Hasher>(std::type_identity<Hasher> /*type*/) {
    Hasher hasher(traits_of(hash).reduces());
    uint32_t block[16];
    uint32_t digest[8];
    absorb_up_to_last(hasher, bytes, block);
    hasher.finish(block, values.size(), digest);
    return std::to_array(digest);
  });
}

Digest hash_pair(Hash hash, const Digest& left, const Digest& right) {
  uint32_t children[16];
  std::ranges::copy(left, children);
  std::ranges::copy(right, children + kDigestWords);
  uint32_t digest[8];
  with_hasher(hash, [&]<class Hasher>(std::type_identity<Hasher> /*type*/) {
    Hasher(traits_of(hash).reduces()).hash_pair(children, digest);
  });
  return std::to_array(digest);
}

std::string hash_names() {
  std::string names(kHashes.front().name);
  for (size_t i = 1; i < kHashes.size(); ++i) {
    names.append(i + 1 < kHashes.size() ? ", " : " or ").append(kHashes[i].name);
  }
  return names;
}

size_t n_state_words(Hash hash) {
  return with_hasher(hash, [](auto type) { return decltype(type)::type::kStateWords; });
}

bool is_canonical(Hash hash, const Digest& digest) {
  const DigestForm form = traits_of(hash).form;
  if (form == DigestForm::kFelt252) return is_canonical(Felt252::from_words(digest.data()));
  return form == DigestForm::kBytes || std::ranges::max(digest) < M31::kModulus;
}

std::string to_hex(const Digest& digest) {
  std::string text;
  for (const uint32_t word : digest) text += fmt::format("{:08x}", __builtin_bswap32(word));
  return text;
}

}  // namespace gyre
