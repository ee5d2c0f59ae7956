#pragma once

// What JSON and CSV files have in common: their encodings, their white space and their lines.

#include <cstddef>
#include <string>
#include <string_view>

namespace gyre::io {

// A file's text as UTF-8 without a byte-order mark. It borrows `bytes` unless they are UTF-16.
// What is plainly no text, such as a workbook, is refused by its name.
class DecodedText {
 public:
  DecodedText(std::string_view bytes, std::string_view origin);
  DecodedText(const DecodedText&) = delete;
  DecodedText& operator=(const DecodedText&) = delete;

  std::string_view text() const { return text_; }

 private:
  std::string converted_;
  std::string_view text_;
};

// Both count from 1, and columns count characters.
struct TextPosition {
  size_t line = 1;
  size_t column = 1;
};

// A line ends with LF, CRLF or CR.
inline bool ends_line(std::string_view text, size_t offset) {
  return text[offset] == '\n' || (text[offset] == '\r' && text.substr(offset + 1, 1) != "\n");
}

TextPosition position_of(std::string_view text, size_t offset);

// Removes the spaces around `text`, with the no-break and zero-width ones that pasting leaves.
std::string_view trim(std::string_view text);

}  // namespace gyre::io
