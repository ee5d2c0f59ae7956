// Circle's settings and channel.

#include <algorithm>

#include "gyre/base/rejection.hpp"
#include "gyre/capi/handles.hpp"
#include "gyre/math/hash.hpp"

namespace gyre::capi {
namespace {

Hash hash_of(gyre_hash hash) {
  return enum_of(hash, static_cast<Hash>(kHashes.size() - 1), "hash");
}

Digest digest_of(Hash hash, const gyre_digest& given) {
  const Digest digest = from_c(given);
  if (!is_canonical(hash, digest)) {
    fail_input("the digest is not reduced, so {} cannot have given it", circle::hash_name(hash));
  }
  return digest;
}

}  // namespace

QM31 from_c(const gyre_qm31& value) {
  const auto element = std::bit_cast<QM31>(value);
  if (!is_canonical(element)) fail_input("a coordinate of a QM31 is not below the modulus");
  return element;
}

circle::Settings from_c(const gyre_circle_settings* given) {
  if (given == nullptr) return {};
  const gyre_circle_settings known = read_struct(given, "settings");
  circle::Settings settings{.hash = hash_of(known.hash),
                            .pow_bits = known.pow_bits,
                            .n_queries = known.n_queries,
                            .log_blowup = known.log_blowup,
                            .fold_step = known.fold_step,
                            .log_last_layer = known.log_last_layer};
  if (known.has_log_lifting) settings.log_lifting = known.log_lifting;
  settings.validate();
  return settings;
}

gyre_circle_settings to_c(const circle::Settings& settings) {
  return {.struct_size = sizeof(gyre_circle_settings),
          .hash = static_cast<gyre_hash>(settings.hash),
          .pow_bits = settings.pow_bits,
          .n_queries = settings.n_queries,
          .log_blowup = settings.log_blowup,
          .fold_step = settings.fold_step,
          .log_last_layer = settings.log_last_layer,
          .has_log_lifting = settings.log_lifting.has_value(),
          .log_lifting = settings.log_lifting.value_or(0)};
}

}  // namespace gyre::capi

using namespace gyre::capi;

gyre_status gyre_circle_default_settings(gyre_circle_settings* settings) {
  return guard([&] { write_struct(settings, to_c(gyre::circle::Settings{}), "settings"); });
}

gyre_status gyre_channel_new(gyre_hash hash, const gyre_digest* digest, gyre_channel** channel) {
  return give(channel, "channel", [&] {
    const gyre::Hash known = hash_of(hash);
    return new gyre_channel{gyre::circle::Channel(
        known, digest == nullptr ? gyre::Digest{} : digest_of(known, *digest))};
  });
}

gyre_status gyre_channel_clone(const gyre_channel* channel, gyre_channel** copy) {
  return give(copy, "copy", [&] { return new gyre_channel(need(channel, "channel")); });
}

void gyre_channel_free(gyre_channel* channel) { delete channel; }

gyre_status gyre_channel_digest(const gyre_channel* channel, gyre_digest* digest) {
  return guard([&] { need(digest, "digest") = to_c(need(channel, "channel").value.digest()); });
}

gyre_status gyre_channel_mix_words(gyre_channel* channel, const uint32_t* words, size_t n_words) {
  return guard([&] { need(channel, "channel").value.mix_words(span_of(words, n_words, "words")); });
}

gyre_status gyre_channel_mix_u64(gyre_channel* channel, uint64_t value) {
  return guard([&] { need(channel, "channel").value.mix_u64(value); });
}

gyre_status gyre_channel_mix_qm31s(gyre_channel* channel, const gyre_qm31* values,
                                   size_t n_values) {
  return guard(
      [&] { need(channel, "channel").value.mix_qm31s(list_from_c(values, n_values, "values")); });
}

gyre_status gyre_channel_mix_root(gyre_channel* channel, const gyre_digest* root) {
  return guard([&] {
    gyre::circle::Channel& value = need(channel, "channel").value;
    value.mix_root(digest_of(value.hash(), need(root, "root")));
  });
}

gyre_status gyre_channel_mix_settings(gyre_channel* channel, const gyre_circle_settings* settings) {
  return guard(
      [&] { need(channel, "channel").value.mix_settings(from_c(&need(settings, "settings"))); });
}

gyre_status gyre_channel_draw_words(gyre_channel* channel, uint32_t* words, size_t* n_words) {
  return guard([&] {
    size_t& count = cleared(n_words, "n_words");
    need(words, "words");
    const std::vector<uint32_t> drawn = need(channel, "channel").value.draw_words();
    std::ranges::copy(drawn, words);
    count = drawn.size();
  });
}

gyre_status gyre_channel_draw_qm31s(gyre_channel* channel, gyre_qm31* values, size_t n_values) {
  return guard([&] {
    const std::span results = span_of(values, n_values, "values");
    std::ranges::copy(list_to_c(need(channel, "channel").value.draw_qm31s(n_values)),
                      results.begin());
  });
}

gyre_status gyre_channel_verify_nonce(const gyre_channel* channel, uint32_t n_bits,
                                      uint64_t nonce) {
  return guard([&] {
    const gyre::circle::Channel& value = need(channel, "channel").value;
    gyre::circle::Settings{.pow_bits = n_bits}.validate();
    gyre::expect(value.accepts_nonce(n_bits, nonce), "the nonce does too little work");
  });
}
