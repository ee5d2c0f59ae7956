#pragma once

// The part of the postcard format that OpenVM's keys use. Integers, lengths and the numbers of
// variants are base-128, low digit first.

#include "gyre/base/bytes.hpp"
#include "gyre/swirl/hashing.hpp"

namespace gyre::swirl {

class PostcardWriter {
 public:
  void byte(uint32_t value) { bytes_.push_back(static_cast<char>(value)); }
  void flag(bool value) { byte(value ? 1 : 0); }
  void number(uint64_t value) {
    for (; value >= 0x80; value >>= 7) byte((value & 0x7f) | 0x80);
    byte(static_cast<uint32_t>(value));
  }
  void signed_number(int64_t value) { number(value < 0 ? -2 * value - 1 : 2 * value); }
  // In Montgomery form, as Plonky3 serialises it.
  void element(BabyBear value) { number(value.value); }
  void digest(const Digest& digest) {
    for (const BabyBear word : digest) element(word);
  }

  template <class Range, class WriteItem>
  void list(const Range& items, WriteItem write_item) {
    number(items.size());
    for (const auto& item : items) write_item(item);
  }
  void numbers(std::span<const uint32_t> items) {
    list(items, [this](uint32_t item) { number(item); });
  }

  const std::string& bytes() const { return bytes_; }
  std::string take() { return std::move(bytes_); }

 private:
  std::string bytes_;
};

// Throws kInvalidInput for what the writer could not have written, and for numbers above 32 bits.
class PostcardReader {
 public:
  explicit PostcardReader(std::string_view bytes) : in_(bytes) {}

  uint32_t byte() { return static_cast<uint8_t>(in_.raw(1)[0]); }
  bool flag() { return variant(2) == 1; }
  uint32_t number() {
    uint64_t value = 0;
    for (uint32_t shift = 0;; shift += 7) {
      const uint32_t digit = byte();
      value |= uint64_t{digit & 0x7f} << shift;
      require(value <= UINT32_MAX && shift < 32, "is too large");
      require(digit != 0 || shift == 0, "has a leading zero");
      if (digit < 0x80) return static_cast<uint32_t>(value);
    }
  }
  int64_t signed_number() {
    const int64_t folded = number();
    return folded % 2 == 0 ? folded / 2 : -(folded + 1) / 2;
  }
  uint32_t variant(uint32_t n_variants) {
    const uint32_t value = number();
    require(value < n_variants, "is not one of those allowed there");
    return value;
  }
  BabyBear element() {
    const uint32_t word = number();
    require(word < BabyBear::kModulus, "is not reduced");
    return BabyBear{word};
  }
  Digest digest() {
    Digest digest;
    for (BabyBear& word : digest) word = element();
    return digest;
  }

  // Grows item by item, so a forged count takes no more memory than the input backs.
  template <class ReadItem>
  std::vector<std::invoke_result_t<ReadItem>> list(ReadItem read_item, size_t most = kMostItems) {
    const uint32_t count = number();
    require(count <= most, "is too large for a length");
    std::vector<std::invoke_result_t<ReadItem>> items;
    while (items.size() < count) items.push_back(read_item());
    return items;
  }
  std::vector<uint32_t> numbers() {
    return list([this] { return number(); });
  }

  void require(bool holds, std::string_view fault) const {
    if (!holds) fail_input("the number before byte {} {}", in_.position(), fault);
  }
  void require_end() const { in_.require_end(); }

 private:
  static constexpr size_t kMostItems = size_t{1} << 23;

  ByteReader in_;
};

}  // namespace gyre::swirl
