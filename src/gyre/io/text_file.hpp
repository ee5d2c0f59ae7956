#pragma once

// What JSON and CSV files have in common: their encodings, their white space and their lines.

#include <cstddef>
#include <string_view>

#include "gyre/base/text.hpp"
#include "gyre/base/utility.hpp"

namespace gyre::io {

// A file's text as UTF-8 without a byte-order mark. A file is UTF-16 only if its mark says so, and
// otherwise this borrows `bytes`. A workbook, an archive or the like gets an error that names it.
class DecodedText : public Immovable {
 public:
  DecodedText(std::string_view bytes, std::string_view origin);

  std::string_view text() const { return text_; }

 private:
  Transcoded converted_;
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
