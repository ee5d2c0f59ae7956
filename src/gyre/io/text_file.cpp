#include "gyre/io/text_file.hpp"

#include <cstdint>
#include <utility>

#include "gyre/base/fail.hpp"

namespace gyre::io {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

void refuse_other_formats(std::string_view bytes, std::string_view origin) {
  constexpr std::pair<std::string_view, std::string_view> kSignatures[] = {
      {"PK\x03\x04", "a ZIP archive, such as an .xlsx workbook"},
      {"\xd0\xcf\x11\xe0", "an .xls workbook"},
      {"\x1f\x8b", "compressed with gzip"},
      {"\x93NUMPY", "an .npy array"},
      {"\xff\xfe\0\0"sv, "encoded as UTF-32"},
      {"\0\0\xfe\xff"sv, "encoded as UTF-32"},
  };
  for (const auto& [signature, description] : kSignatures) {
    if (bytes.starts_with(signature)) {
      fail_input("{} is {}; expected UTF-8 or UTF-16 text", origin, description);
    }
  }
}

void append_utf8(std::string& text, uint32_t code) {
  if (code < 0x80) {
    text += static_cast<char>(code);
    return;
  }
  const int n_continuations = 1 + (code >= 0x800 ? 1 : 0) + (code >= 0x10000 ? 1 : 0);
  text += static_cast<char>(0xff80 >> n_continuations | code >> (6 * n_continuations));
  for (int i = n_continuations - 1; i >= 0; --i) {
    text += static_cast<char>(0x80 | (code >> (6 * i) & 0x3f));
  }
}

std::string from_utf16(std::string_view bytes, bool is_big_endian, std::string_view origin) {
  if (bytes.size() % 2 != 0) fail_input("{} starts as UTF-16 but has an odd size", origin);
  const auto unit_at = [&](size_t offset) -> uint32_t {
    const auto first = static_cast<uint8_t>(bytes[offset]);
    const auto second = static_cast<uint8_t>(bytes[offset + 1]);
    return is_big_endian ? first << 8 | second : second << 8 | first;
  };
  std::string text;
  text.reserve(bytes.size() / 2);
  for (size_t offset = 0; offset < bytes.size(); offset += 2) {
    uint32_t code = unit_at(offset);
    if (code >= 0xd800 && code < 0xe000) {
      offset += 2;
      const uint32_t low = offset < bytes.size() ? unit_at(offset) : 0;
      if (code >= 0xdc00 || low < 0xdc00 || low >= 0xe000) {
        fail_input("{}, line {}: invalid UTF-16", origin, position_of(text, text.size()).line);
      }
      code = 0x10000 + ((code - 0xd800) << 10) + (low - 0xdc00);
    }
    append_utf8(text, code);
  }
  return text;
}

}  // namespace

DecodedText::DecodedText(std::string_view bytes, std::string_view origin) : text_(bytes) {
  refuse_other_formats(bytes, origin);
  // Without a byte-order mark, UTF-16 shows by the zero half of its first ASCII character.
  const bool zero_first = bytes.size() >= 2 && bytes[0] == '\0' && bytes[1] != '\0';
  const bool zero_second = bytes.size() >= 2 && bytes[0] != '\0' && bytes[1] == '\0';
  const bool is_big_endian = bytes.starts_with("\xfe\xff") || zero_first;
  if (is_big_endian || bytes.starts_with("\xff\xfe") || zero_second) {
    converted_ = from_utf16(bytes, is_big_endian, origin);
    text_ = converted_;
  }
  while (text_.starts_with(kByteOrderMark)) text_.remove_prefix(kByteOrderMark.size());
}

TextPosition position_of(std::string_view text, size_t offset) {
  TextPosition position;
  for (size_t i = 0; i < offset && i < text.size(); ++i) {
    if (ends_line(text, i)) {
      position = {position.line + 1, 1};
    } else if ((static_cast<uint8_t>(text[i]) & 0xc0) != 0x80) {
      ++position.column;
    }
  }
  return position;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpaces[] = {" ", "\t", "\u00a0", "\u200b", "\u202f"};
  const auto is_visible = [](char c) { return c > ' ' && c < '\x7f'; };
  while (!text.empty() && !(is_visible(text.front()) && is_visible(text.back()))) {
    const size_t size_before = text.size();
    for (const std::string_view space : kSpaces) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
    if (text.size() == size_before) break;
  }
  return text;
}

}  // namespace gyre::io
