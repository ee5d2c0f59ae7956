#include "gyre/io/npy_header.hpp"

#include <algorithm>
#include <charconv>
#include <cstring>

#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"

namespace gyre::io {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr size_t kLengthOffset = kMagic.size() + 2;  // After the major and minor versions.

// Reads the Python literal {'descr': '<u4', 'fortran_order': False, 'shape': (8, 2), }.
class DictionaryReader {
 public:
  DictionaryReader(std::string_view text, std::string_view origin)
      : text_(text), rest_(text), origin_(origin) {}

  NpyHeader read() {
    bool has_order = false;
    bool has_shape = false;
    expect("{");
    while (!take("}")) {
      const std::string_view key = read_string();
      expect(":");
      if (key == "descr") {
        read_type();
      } else if (key == "fortran_order") {
        header_.is_column_major = take("True");
        if (!header_.is_column_major) expect("False");
        has_order = true;
      } else if (key == "shape" && !has_shape) {
        read_shape();
        has_shape = true;
      } else {
        fail_damaged();
      }
      take(",");
    }
    if (header_.item_bytes == 0 || !has_order || !has_shape) fail_damaged();
    return header_;
  }

 private:
  [[noreturn]] void fail_damaged() const {
    fail_input("{} has a damaged header: {}", origin_, quote(text_));
  }

  void skip_spaces() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\n"), rest_.size()));
  }

  bool take(std::string_view token) {
    skip_spaces();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!take(token)) fail_damaged();
  }

  std::string_view read_string() {
    const std::string_view mark = take("\"") ? "\"" : "'";
    if (mark == "'") expect(mark);
    const std::string_view text = rest_.substr(0, rest_.find(mark));
    rest_.remove_prefix(text.size());
    expect(mark);
    return text;
  }

  void read_type() {
    if (take("[")) {
      fail_input("{} holds records with named fields; save a plain integer array", origin_);
    }
    const std::string_view name = read_string();
    const std::string_view type = name.substr(name.find_first_of("<>|=") == 0 ? 1 : 0);
    if (type.starts_with('f')) {
      fail_input(
          "{} holds floating-point numbers ({}), which may have lost digits; "
          "build the array with an integer dtype",
          origin_, quote(name));
    }
    constexpr std::string_view kTypes[] = {"b1", "u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8"};
    if (std::ranges::count(kTypes, type) == 0) {
      fail_input("{} holds values of type {}; expected integers or bools", origin_, quote(name));
    }
    header_.is_big_endian = name.starts_with('>');
    header_.is_signed = type[0] == 'i';
    header_.item_bytes = type[1] - '0';
  }

  void read_shape() {
    expect("(");
    while (!take(")")) {
      uint64_t size = 0;
      const auto [stop, error] = std::from_chars(rest_.begin(), rest_.end(), size);
      if (error != std::errc{}) fail_damaged();
      rest_.remove_prefix(stop - rest_.begin());
      header_.shape.push_back(size);
      take("L");  // Python 2's long integers.
      take(",");
    }
  }

  std::string_view text_;
  std::string_view rest_;
  std::string_view origin_;
  NpyHeader header_;
};

}  // namespace

NpyHeader parse_npy_header(std::string_view bytes, std::string_view origin) {
  if (bytes.empty()) fail_input("{} is empty", origin);
  if (bytes.starts_with("PK\x03\x04")) {
    fail_input("{} is an .npz archive; save one array with numpy.save", origin);
  }
  if (!bytes.starts_with(kMagic)) {
    fail_input("{} is not an .npy file: it starts with {}", origin, quote(bytes.substr(0, 16)));
  }
  const auto require_size = [&](size_t size_bytes) {
    if (bytes.size() < size_bytes) fail_input("{} is cut short within its header", origin);
  };
  require_size(kLengthOffset);
  const auto version = static_cast<uint8_t>(bytes[kMagic.size()]);
  if (version < 1 || version > 3) {
    fail_input("{} has .npy format version {}; versions 1 to 3 are supported", origin, version);
  }
  const size_t text_offset = kLengthOffset + (version == 1 ? sizeof(uint16_t) : sizeof(uint32_t));
  require_size(text_offset);
  uint32_t text_bytes = 0;
  std::memcpy(&text_bytes, bytes.data() + kLengthOffset, text_offset - kLengthOffset);
  require_size(text_offset + text_bytes);

  NpyHeader header = DictionaryReader(bytes.substr(text_offset, text_bytes), origin).read();
  header.values_offset = text_offset + text_bytes;
  return header;
}

std::string encode_npy_header(size_t n_rows, size_t n_columns) {
  // A multiple of 64, as the format asks, with room for any shape.
  constexpr size_t kHeaderBytes = 128;
  std::string header(kMagic);
  header += {1, 0, kHeaderBytes - kLengthOffset - sizeof(uint16_t), 0};
  header += fmt::format("{{'descr': '<u4', 'fortran_order': True, 'shape': ({}, {}), }}", n_rows,
                        n_columns);
  header.resize(kHeaderBytes - 1, ' ');
  return header + '\n';
}

}  // namespace gyre::io
