#include "gyre/io/npy_format.hpp"

#include <algorithm>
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

}  // namespace gyre::io
