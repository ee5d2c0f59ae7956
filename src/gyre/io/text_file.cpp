#include "gyre/io/text_file.hpp"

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

}  // namespace

DecodedText::DecodedText(std::string_view bytes, std::string_view origin) : text_(bytes) {
  refuse_other_formats(bytes, origin);
  if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff")) {
    if (bytes.size() % 2 != 0) fail_input("{} starts as UTF-16 but has an odd size", origin);
    converted_ = transcode(bytes, "UTF-16", "UTF-8");
    text_ = converted_.text;
    if (!converted_.is_complete) {
      fail_input("{}, line {}: invalid UTF-16", origin, position_of(text_, text_.size()).line);
    }
  } else if (bytes.size() >= 2 && (bytes[0] == '\0') != (bytes[1] == '\0')) {
    fail_input("{} looks like UTF-16 without a byte-order mark; save it as UTF-8", origin);
  }
  while (text_.starts_with(kByteOrderMark)) text_.remove_prefix(kByteOrderMark.size());
}

TextPosition position_of(std::string_view text, size_t offset) {
  TextPosition position;
  for (size_t i = 0; i < offset && i < text.size(); ++i) {
    if (ends_line(text, i)) {
      position = {position.line + 1, 1};
    } else if (!is_continuation(text[i])) {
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
