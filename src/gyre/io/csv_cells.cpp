#include "gyre/io/csv_cells.hpp"

#include <algorithm>

#include "gyre/base/text.hpp"
#include "gyre/io/text_file.hpp"

namespace gyre::io {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

// Finds one byte from ever later offsets. It remembers its last find, so a byte that the text
// lacks is searched for only once.
class ByteFinder {
 public:
  ByteFinder(std::string_view text, char byte) : text_(text), byte_(byte), found_(search(0)) {}

  // The text's size if there is none.
  size_t next(size_t offset) {
    if (found_ < offset) found_ = search(offset);
    return found_;
  }

 private:
  size_t search(size_t offset) const { return std::min(text_.find(byte_, offset), text_.size()); }

  std::string_view text_;
  char byte_;
  size_t found_;
};

}  // namespace

size_t CellReader::skip_spaces(size_t offset) const {
  while (!ends_cell(offset) && (text_[offset] == ' ' || text_[offset] == '\t')) ++offset;
  return offset;
}

size_t CellReader::closing_quote(size_t opening_quote) const {
  size_t offset = text_.find('"', opening_quote + 1);
  while (offset != kNowhere && text_.substr(offset + 1, 1) == "\"") {
    offset = text_.find('"', offset + 2);
  }
  return offset;
}

std::string_view CellReader::read() {
  const size_t begin = skip_spaces(offset_);
  if (text_.substr(begin, 1) == "\"") {
    const size_t close = closing_quote(begin);
    // Quotes that do not enclose the whole cell are ordinary characters.
    if (close != kNowhere && ends_cell(skip_spaces(close + 1))) {
      finish_cell(skip_spaces(close + 1));
      return trim(text_.substr(begin + 1, close - begin - 1));
    }
  }
  size_t end = begin;
  while (!ends_cell(end)) ++end;
  finish_cell(end);
  return trim(text_.substr(begin, end - begin));
}

std::vector<size_t> find_rows(std::string_view text, size_t offset, char separator) {
  ByteFinder line_feeds(text, '\n');
  ByteFinder carriage_returns(text, '\r');
  ByteFinder quotes(text, '"');
  std::vector<size_t> rows;
  while (offset < text.size()) {
    const size_t line_end = std::min(line_feeds.next(offset), carriage_returns.next(offset));
    const bool starts_with_number = is_digit(text[offset]) || text[offset] == '-';
    if (starts_with_number && quotes.next(offset) >= line_end) {
      rows.push_back(offset);
      offset = line_end + 1;
      continue;
    }
    // The row may be blank, or hold a line break in quotes.
    CellReader cells(text, offset, separator);
    bool is_blank = true;
    while (!cells.is_done()) is_blank = cells.read().empty() && is_blank;
    if (!is_blank) rows.push_back(offset);
    offset = cells.offset();
  }
  return rows;
}

}  // namespace gyre::io
