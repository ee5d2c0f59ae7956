#pragma once

// The building blocks of Gyre's binary formats: little-endian integers, and counted strings and
// lists.

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "gyre/base/fail.hpp"

namespace gyre {

static_assert(std::endian::native == std::endian::little, "Gyre needs a little-endian host");

class ByteWriter {
 public:
  ByteWriter() = default;
  explicit ByteWriter(std::string start) : bytes_(std::move(start)) {}

  void raw(std::string_view bytes) { bytes_.append(bytes); }
  void u32(uint32_t value) { append(value); }
  void u64(uint64_t value) { append(value); }
  void words(std::span<const uint32_t> values) {
    raw({reinterpret_cast<const char*>(values.data()), values.size_bytes()});
  }
  void count(size_t size) { u32(static_cast<uint32_t>(size)); }
  void string(std::string_view text) {
    count(text.size());
    raw(text);
  }

  template <class Range, class WriteItem>
  void list(const Range& items, WriteItem write_item) {
    count(items.size());
    for (const auto& item : items) write_item(item);
  }

  const std::string& bytes() const { return bytes_; }
  std::string take() { return std::move(bytes_); }

 private:
  template <class T>
  void append(T value) {
    bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
  }

  std::string bytes_;
};

// Throws kInvalidInput on reading past the end.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : bytes_(bytes) {}

  std::string_view raw(size_t size) {
    if (size > remaining()) fail_input("it is cut short after {} bytes", bytes_.size());
    position_ += size;
    return bytes_.substr(position_ - size, size);
  }
  uint32_t u32() { return read<uint32_t>(); }
  uint64_t u64() { return read<uint64_t>(); }
  std::array<uint32_t, 8> digest() { return read<std::array<uint32_t, 8>>(); }
  std::string string() { return std::string(raw(u32())); }

  // Grows item by item, so a forged count takes no more memory than the input backs.
  template <class ReadItem>
  std::vector<std::invoke_result_t<ReadItem>> list(ReadItem read_item) {
    std::vector<std::invoke_result_t<ReadItem>> items;
    for (uint32_t left = u32(); left > 0; --left) items.push_back(read_item());
    return items;
  }

  size_t position() const { return position_; }
  size_t remaining() const { return bytes_.size() - position_; }
  void require_end() const {
    if (remaining() != 0) fail_input("{} stray bytes follow its end", remaining());
  }

 private:
  template <class T>
  T read() {
    T value;
    std::memcpy(&value, raw(sizeof value).data(), sizeof value);
    return value;
  }

  std::string_view bytes_;
  size_t position_ = 0;
};

}  // namespace gyre
