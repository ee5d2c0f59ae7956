#pragma once

// Finds the header, the rows and the cells of CSV text. csv.cpp turns the cells into values.

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "gyre/io/table_file.hpp"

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

struct CsvHeader {
  // What a cell of each row is for.
  struct Field {
    enum class Use : uint8_t {
      kValue,
      kIgnored,  // Another table's column, or the row labels that pandas and R put first.
      kUnnamed,  // Must be empty.
    };
    Use use = Use::kUnnamed;
    uint32_t column = 0;  // Of a kValue: its index in the schema.
  };

  char separator = ',';
  std::vector<Field> fields;  // Up to the last one that has a name.
  size_t rows_offset = 0;
};

// The header is the line near the top that names most of the schema's columns, under whichever
// separator makes it so, and the usual one in a tie. Every column of the schema is the kValue of
// exactly one field.
CsvHeader read_csv_header(std::string_view text, std::string_view origin, const TableSchema& schema,
                          char usual_separator);

}  // namespace gyre::io
