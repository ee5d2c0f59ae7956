#include "gyre/io/csv_header.hpp"

#include <algorithm>
#include <optional>
#include <string>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/io/csv_cells.hpp"
#include "gyre/io/element.hpp"
#include "gyre/io/text_file.hpp"

namespace gyre::io {
namespace {

using Use = CsvHeader::Field::Use;

constexpr std::string_view kSeparators = ",;\t|";
constexpr size_t kMaxTitleLines = 100;

// Finds the schema's column that a cell names.
class ColumnIndex {
 public:
  explicit ColumnIndex(std::span<const std::string> columns) {
    for (uint32_t i = 0; i < columns.size(); ++i) {
      exact_.emplace(columns[i], i);
      const auto [entry, is_new] = loose_.emplace(fold(columns[i]), i);
      if (!is_new) entry->second = std::nullopt;
    }
  }

  std::optional<uint32_t> find_exact(std::string_view name) const {
    const auto entry = exact_.find(name);
    return entry == exact_.end() ? std::nullopt : std::optional(entry->second);
  }

  // Also takes `Is Load` for `is_load`, unless it could be two columns.
  std::optional<uint32_t> find(std::string_view name) const {
    if (const std::optional<uint32_t> column = find_exact(name)) return column;
    const auto entry = loose_.find(fold(name));
    return entry == loose_.end() ? std::nullopt : entry->second;
  }

 private:
  static std::string fold(std::string_view name) {
    std::string folded = lower_case(name);
    std::ranges::replace(folded, ' ', '_');
    return folded;
  }

  std::unordered_map<std::string_view, uint32_t> exact_;
  std::unordered_map<std::string, std::optional<uint32_t>> loose_;
};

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
  auto rank() const { return std::pair(n_known, n_filled - n_numbers); }
};

class HeaderReader {
 public:
  HeaderReader(std::string_view text, std::string_view origin, const TableSchema& schema)
      : text_(text), origin_(origin), schema_(schema), index_(schema.columns) {}

  CsvHeader read() const {
    const Candidate line = find_line();
    CsvHeader header{.separator = line.separator, .rows_offset = line.end_offset};
    header.fields.resize(line.cells.size());
    header.fields.front().use = Use::kIgnored;
    // Exact names go first, so that in a shared file `A` is not taken for `a` beside it.
    std::vector<std::optional<size_t>> field_of_column(schema_.columns.size());
    for (const bool exact : {true, false}) {
      for (size_t field = 0; field < line.cells.size(); ++field) {
        const std::string_view name = line.cells[field];
        if (name.empty() || index_.find_exact(name).has_value() != exact) continue;
        header.fields[field] = assign(line, field, field_of_column);
      }
    }
    for (size_t column = 0; column < schema_.columns.size(); ++column) {
      if (!field_of_column[column]) fail_missing(line, header, schema_.columns[column]);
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
      if (index_.find(cell)) {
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

  Candidate find_line() const {
    const std::optional<char> declared = declared_separator();
    const std::string separators = declared ? std::string(1, *declared) : std::string(kSeparators);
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
      if (best.n_filled == 0 || line.rank() > best.rank()) best = std::move(line);
      if (best.n_known >= schema_.columns.size()) break;
    }
    if (best.n_filled == 0) fail_input("{} is empty", origin_);
    return best;
  }

  CsvHeader::Field assign(const Candidate& line, size_t field,
                          std::vector<std::optional<size_t>>& field_of_column) const {
    const std::string_view name = line.cells[field];
    const std::optional<uint32_t> column = index_.find(name);
    if (!column) {
      if (schema_.allow_other_columns) return {Use::kIgnored};
      const std::string suggestion = suggest(name, schema_.columns);
      fail_input("{}, line {}, column {}: unknown column {}{}", origin_, line_number(line.offset),
                 field + 1, quote(name),
                 suggestion.empty() ? "; expected " + expected_names() : suggestion);
    }
    if (const std::optional<size_t> earlier = field_of_column[*column]) {
      const bool yields = !index_.find_exact(name) && index_.find_exact(line.cells[*earlier]);
      if (schema_.allow_other_columns && yields) return {Use::kIgnored};
      fail_input("{}, line {}, column {}: {} is a duplicate of column {}", origin_,
                 line_number(line.offset), field + 1, quote(name), *earlier + 1);
    }
    field_of_column[*column] = field;
    return {Use::kValue, *column};
  }

  std::string expected_names() const {
    constexpr size_t kMaxShown = 8;
    std::string names;
    for (size_t i = 0; i < std::min(schema_.columns.size(), kMaxShown); ++i) {
      names += (i == 0 ? "" : ", ") + quote(schema_.columns[i]);
    }
    return schema_.columns.size() > kMaxShown ? names + ", ..." : names;
  }

  [[noreturn]] void fail_no_header(const Candidate& line) const {
    fail_input("{}, line {}: values come before any header; add a line that names the columns {}",
               origin_, line_number(line.offset), expected_names());
  }

  [[noreturn]] void fail_missing(const Candidate& line, const CsvHeader& header,
                                 const std::string& name) const {
    std::vector<std::string> others;
    for (size_t field = 0; field < line.cells.size(); ++field) {
      if (header.fields[field].use != Use::kValue) others.emplace_back(line.cells[field]);
    }
    fail_input("{}, line {}: the header lacks the column {}{}", origin_, line_number(line.offset),
               quote(name), suggest(name, others));
  }

  std::string_view text_;
  std::string_view origin_;
  const TableSchema& schema_;
  ColumnIndex index_;
};

}  // namespace

CsvHeader read_csv_header(std::string_view text, std::string_view origin,
                          const TableSchema& schema) {
  return HeaderReader(text, origin, schema).read();
}

}  // namespace gyre::io
