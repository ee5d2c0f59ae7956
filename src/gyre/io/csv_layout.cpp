#include "gyre/io/csv_layout.hpp"

#include <algorithm>
#include <optional>
#include <string>
#include <tuple>
#include <utility>

#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/io/element.hpp"
#include "gyre/io/table_formats.hpp"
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

using Use = CsvHeader::Field::Use;

constexpr std::string_view kSeparators = ",;\t|";
constexpr size_t kMaxTitleLines = 100;

// One line, cut at one separator.
struct Candidate {
  size_t offset = 0;
  size_t end_offset = 0;
  char separator = ',';
  std::vector<std::string_view> cells;
  size_t n_known = 0;
  size_t n_numbers = 0;
  size_t n_filled = 0;

  // Where no name is known, the line with the most cells makes the most helpful error.
  auto score() const { return std::pair(n_known, n_filled - n_numbers); }
};

class HeaderReader {
 public:
  HeaderReader(std::string_view text, std::string_view origin, const TableSchema& schema)
      : text_(text), origin_(origin), schema_(schema), names_(schema) {}

  CsvHeader read(char usual_separator) const {
    const Candidate line = find_line(usual_separator);
    CsvHeader header{.separator = line.separator, .rows_offset = line.end_offset};
    const std::string place = fmt::format("{}, line {}", origin_, line_number(line.offset));
    const std::vector<std::optional<uint32_t>> columns =
        names_.match(line.cells, place, "the header");
    header.fields.resize(columns.size());
    for (size_t i = 0; i < columns.size(); ++i) {
      if (const std::optional<uint32_t> column = columns[i]) {
        header.fields[i] = {Use::kValue, *column};
      } else if (i == 0 || !line.cells[i].empty()) {
        header.fields[i].use = Use::kIgnored;
      }
    }
    return header;
  }

 private:
  size_t line_number(size_t offset) const { return position_of(text_, offset).line; }

  Candidate cut(size_t offset, char separator) const {
    Candidate line{.offset = offset, .separator = separator};
    CellReader cells(text_, offset, separator);
    while (!cells.is_done()) line.cells.push_back(cells.read());
    line.end_offset = cells.offset();
    // numpy.savetxt writes its header as a comment.
    if (line.cells[0].starts_with('#')) line.cells[0] = trim(line.cells[0].substr(1));
    while (!line.cells.empty() && line.cells.back().empty()) line.cells.pop_back();
    for (const std::string_view cell : line.cells) {
      if (cell.empty()) continue;
      ++line.n_filled;
      if (names_.find(cell)) {
        ++line.n_known;
      } else if (parse_element(cell, schema_.modulus).fault != ElementFault::kNotANumber) {
        ++line.n_numbers;
      }
    }
    return line;
  }

  // Excel's `sep=;` on the first line.
  std::optional<char> declared_separator() const {
    const std::string_view line = text_.substr(text_.starts_with('"') ? 1 : 0, 5);
    if (line.size() < 5 || lower_case(line.substr(0, 4)) != "sep=") return std::nullopt;
    if (kSeparators.find(line[4]) == std::string_view::npos) {
      fail_input("{}, line 1: the separator must be a comma, a semicolon, a tab or '|', not {}",
                 origin_, quote(line.substr(4)));
    }
    return line[4];
  }

  // The line at `offset`, at the separator that makes most sense of it.
  Candidate best_cut(size_t offset, std::string_view separators) const {
    const auto sense = [](const Candidate& line) {
      return std::tuple(line.n_known, line.n_filled == 0, line.n_numbers, line.n_filled);
    };
    Candidate best = cut(offset, separators.front());
    for (const char separator : separators.substr(1)) {
      Candidate other = cut(offset, separator);
      if (sense(other) > sense(best)) best = std::move(other);
    }
    return best;
  }

  Candidate find_line(char usual_separator) const {
    const std::optional<char> declared = declared_separator();
    std::string separators(kSeparators);
    std::swap(separators.front(), separators[separators.find(usual_separator)]);
    if (declared) separators.assign(1, *declared);
    size_t offset = declared ? cut(0, *declared).end_offset : 0;
    Candidate best;
    for (size_t n_lines = 0; n_lines <= kMaxTitleLines && offset < text_.size();) {
      Candidate line = best_cut(offset, separators);
      offset = line.end_offset;
      if (line.n_filled == 0) continue;
      ++n_lines;
      // The search ends at the first values, so that no row is ever dropped as a title.
      if (line.n_numbers >= schema_.columns.size() && line.n_known == 0) {
        if (best.n_filled == 0) fail_no_header(line);
        break;
      }
      if (best.n_filled == 0 || line.score() > best.score()) best = std::move(line);
      if (best.n_known >= schema_.columns.size()) break;
    }
    if (best.n_filled == 0) fail_input("{} is empty", origin_);
    return best;
  }

  [[noreturn]] void fail_no_header(const Candidate& line) const {
    fail_input("{}, line {}: values come before any header; add a line that names the columns {}",
               origin_, line_number(line.offset), names_.listed());
  }

  std::string_view text_;
  std::string_view origin_;
  const TableSchema& schema_;
  ColumnNames names_;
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

CsvHeader read_csv_header(std::string_view text, std::string_view origin, const TableSchema& schema,
                          char usual_separator) {
  return HeaderReader(text, origin, schema).read(usual_separator);
}

}  // namespace gyre::io
