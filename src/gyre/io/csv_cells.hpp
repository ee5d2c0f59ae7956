#pragma once

// Cuts CSV text into rows and cells.

#include <cstddef>
#include <string_view>
#include <vector>

namespace gyre::io {

constexpr bool is_line_break(char c) { return c == '\n' || c == '\r'; }

// Steps through the cells of one row. It neither allocates nor throws, so that it can run in
// parallel loops.
class CellReader {
 public:
  CellReader(std::string_view text, size_t row_offset, char separator)
      : text_(text), offset_(row_offset), separator_(separator) {}

  bool is_done() const { return is_done_; }
  // Where the next cell starts or, once the row is done, the next row.
  size_t offset() const { return offset_; }
  std::string_view rest() const { return {text_.data() + offset_, text_.size() - offset_}; }

  // The next cell without its quotes and surrounding spaces. Doubled quotes within stay doubled,
  // since neither a name nor a number has any.
  std::string_view read();

  // Passes the next cell if it is `size` bytes long, for a caller that has read it from rest().
  bool skip(size_t size) {
    const size_t end = offset_ + size;
    if (!ends_cell(end)) return false;
    finish_cell(end);
    return true;
  }

 private:
  bool ends_cell(size_t offset) const {
    return offset == text_.size() || text_[offset] == separator_ || is_line_break(text_[offset]);
  }
  void finish_cell(size_t end) {
    is_done_ = end == text_.size() || text_[end] != separator_;
    offset_ = end == text_.size() ? end : end + 1;
  }
  size_t skip_spaces(size_t offset) const;
  size_t closing_quote(size_t opening_quote) const;

  std::string_view text_;
  size_t offset_;
  char separator_;
  bool is_done_ = false;
};

// The offsets of the rows from `offset` on, without those whose cells are all empty.
std::vector<size_t> find_rows(std::string_view text, size_t offset, char separator);

}  // namespace gyre::io
