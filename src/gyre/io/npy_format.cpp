#include "gyre/io/npy_format.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstring>

#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"

namespace gyre::io {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr size_t kLengthOffset = kMagic.size() + 2;  // After the major and minor versions.
constexpr size_t kMaxTextBytes = size_t{32} << 20;   // Enough for the most columns, as fields.

// Reads the Python literal {'descr': '<u4', 'fortran_order': False, 'shape': (8, 2), }. A
// structured array has a list for its type: [('a', '<u4'), ('b', '<i8')].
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
      if (key == "descr" && header_.fields.empty()) {
        read_type();
      } else if (key == "fortran_order") {
        header_.is_column_major = take("True");
        if (!header_.is_column_major) expect("False");
        has_order = true;
      } else if (key == "shape" && !has_shape) {
        header_.shape = read_shape();
        has_shape = true;
      } else {
        fail_damaged();
      }
      take(",");
    }
    if (header_.fields.empty() || !has_order || !has_shape) fail_damaged();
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
    header_.is_structured = take("[");
    if (!header_.is_structured) return add_field("", read_string());
    while (!take("]")) {
      read_field();
      take(",");
    }
  }

  void read_field() {
    expect("(");
    const bool has_title = take("(");
    std::string_view name = read_string();
    if (has_title) {
      expect(",");
      name = read_string();
      expect(")");
    }
    expect(",");
    const bool is_nested = take("[");
    if (!is_nested) add_field(name, read_string());
    take(",");
    if (is_nested || !take(")")) {
      fail_input("{}: the field {} holds several values; give each column a field of its own",
                 origin_, quote(name));
    }
  }

  // A type is a byte order, a letter and a size. Objects have no size, since they are pickled.
  void add_field(std::string_view name, std::string_view type) {
    const size_t digits = std::min(type.find_first_of("0123456789"), type.size());
    uint32_t size = 0;
    if (std::from_chars(type.data() + digits, type.data() + type.size(), size).ec != std::errc{}) {
      fail_input("{} holds values of type {}; expected integers or bools", origin_, quote(type));
    }
    const bool counts_characters = type.substr(0, digits).ends_with('U');
    header_.fields.push_back({std::string(name), std::string(type), header_.item_bytes});
    header_.item_bytes += size * (counts_characters ? sizeof(char32_t) : 1);
  }

  std::vector<uint64_t> read_shape() {
    std::vector<uint64_t> shape;
    expect("(");
    while (!take(")")) {
      uint64_t size = 0;
      const auto [stop, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), size);
      if (error != std::errc{}) fail_damaged();
      rest_.remove_prefix(stop - rest_.data());
      shape.push_back(size);
      if (!take(",") && !rest_.empty() && !rest_.starts_with(')')) {
        fail_input("{} has {} after a number of its shape; save it again with a current NumPy",
                   origin_, quote(rest_.substr(0, 1)));
      }
    }
    return shape;
  }

  std::string_view text_;
  std::string_view rest_;
  std::string_view origin_;
  NpyHeader header_;
};

template <class T, bool kIsBigEndian>
struct Items {
  static T load(const char* item) {
    std::array<char, sizeof(T)> bytes;
    std::memcpy(bytes.data(), item, sizeof(T));
    if constexpr (kIsBigEndian) std::ranges::reverse(bytes);
    return std::bit_cast<T>(bytes);
  }

  // Has no branches, so that it vectorises where the stride is a constant.
  [[gnu::always_inline]] static bool gather(const char* items, size_t stride_bytes, size_t count,
                                            uint32_t modulus, uint32_t* out) {
    uint32_t faults = 0;
#pragma omp simd reduction(| : faults)
    for (size_t i = 0; i < count; ++i) {
      const T value = load(items + i * stride_bytes);
      // All ones for a negative value, whose upper half must then be all ones too.
      const uint32_t sign = value < 0 ? ~0u : 0u;
      const auto wide = static_cast<uint64_t>(+value);
      const auto low = static_cast<uint32_t>(wide);
      if constexpr (sizeof(T) == 8) faults |= static_cast<uint32_t>(wide >> 32) ^ sign;
      // A size of 2^32 would wrap to 0, so negative values compare their size less one.
      faults |= static_cast<uint32_t>((low ^ sign) >= modulus + sign);
      out[i] = low + (modulus & sign);
    }
    return faults == 0;
  }

  static bool convert(const char* items, size_t count, uint32_t modulus, uint32_t* out) {
    return gather(items, sizeof(T), count, modulus, out);
  }

  static std::string text(const char* item) { return std::to_string(load(item)); }

  static ItemConverter converter() { return {convert, gather, text}; }
};

template <class T>
ItemConverter converter_of(bool is_big_endian) {
  return is_big_endian ? Items<T, true>::converter() : Items<T, false>::converter();
}

}  // namespace

NpyHeader read_npy_header(const ByteSource& source, std::string_view origin) {
  constexpr size_t kStartBytes = 16;
  const ByteSource::Block start = source.fetch(0, std::min(source.size(), kStartBytes));
  const std::string_view bytes = start.bytes;
  if (bytes.empty()) fail_input("{} is empty", origin);
  if (bytes.starts_with("PK\x03\x04")) {
    fail_input("{} is an .npz archive; give it that extension", origin);
  }
  if (!bytes.starts_with(kMagic)) {
    fail_input("{} is not an .npy file: it starts with {}", origin, quote(bytes));
  }
  const auto require_size = [&](size_t size_bytes) {
    if (source.size() < size_bytes) fail_input("{} is cut short within its header", origin);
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
  if (text_bytes > kMaxTextBytes) {
    fail_input("{} has a header of more than {} bytes", origin, kMaxTextBytes);
  }

  NpyHeader header = DictionaryReader(source.fetch(text_offset, text_bytes).bytes, origin).read();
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

ItemConverter converter_for(std::string_view type, std::string_view subject) {
  const bool is_big_endian = type.starts_with('>');
  const std::string_view kind = type.substr(type.find_first_of("<>|=") == 0 ? 1 : 0);
  if (kind == "u1" || kind == "b1") return converter_of<uint8_t>(is_big_endian);
  if (kind == "u2") return converter_of<uint16_t>(is_big_endian);
  if (kind == "u4") return converter_of<uint32_t>(is_big_endian);
  if (kind == "u8") return converter_of<uint64_t>(is_big_endian);
  if (kind == "i1") return converter_of<int8_t>(is_big_endian);
  if (kind == "i2") return converter_of<int16_t>(is_big_endian);
  if (kind == "i4") return converter_of<int32_t>(is_big_endian);
  if (kind == "i8") return converter_of<int64_t>(is_big_endian);
  if (kind.starts_with('f')) {
    fail_input(
        "{} holds floating-point numbers ({}), which may have lost digits; "
        "build the array with an integer dtype",
        subject, quote(type));
  }
  fail_input("{} holds values of type {}; expected integers or bools", subject, quote(type));
}

}  // namespace gyre::io
