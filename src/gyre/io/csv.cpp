#include <omp.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <optional>
#include <vector>

#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/base/threads.hpp"
#include "gyre/io/csv_layout.hpp"
#include "gyre/io/element.hpp"
#include "gyre/io/table_formats.hpp"
#include "gyre/io/text_file.hpp"

namespace gyre::io {
namespace {

using Use = CsvHeader::Field::Use;

constexpr size_t kTileRows = 64;

struct RowFault {
  enum class Kind : uint8_t { kBadValue, kTooFewCells, kUnnamedValue };

  Kind kind = Kind::kBadValue;
  size_t field = 0;
  std::string_view cell;
};

struct Digits {
  uint64_t value = 0;
  size_t count = 0;
};

// Of the digits that start eight bytes of text, without a loop whose end is hard to predict.
Digits leading_digits(const char* text) {
  constexpr uint64_t kEachByte = 0x0101010101010101;
  uint64_t bytes = 0;
  std::memcpy(&bytes, text, sizeof(bytes));
  bytes ^= '0' * kEachByte;
  // A byte's top bit is set if it is above 9. A carry spoils only those after such a byte.
  const uint64_t others = ((bytes + (0x7f - 9) * kEachByte) | bytes) & 0x80 * kEachByte;
  const size_t count = std::countr_zero(others) / 8;
  if (count == 0) return {};
  // The first digit is the lowest byte. After leading zeros, neighbours join in twos, fours, eight.
  bytes <<= 64 - 8 * count;
  bytes = (bytes * 10 + (bytes >> 8)) & 0x00ff00ff00ff00ff;
  bytes = (bytes * 100 + (bytes >> 16)) & 0x0000ffff0000ffff;
  return {(bytes * 10000 + (bytes >> 32)) & 0xffffffff, count};
}

class RowParser {
 public:
  RowParser(std::string_view text, std::string_view origin, const TableSchema& schema,
            const CsvHeader& header)
      : text_(text), origin_(origin), schema_(schema), header_(header) {}

  // Writes the row's values in the schema's order. It does not throw, since it runs in parallel.
  std::optional<RowFault> parse(size_t offset, uint32_t* values) const {
    CellReader cells(text_, offset, header_.separator);
    size_t index = 0;
    for (const CsvHeader::Field& field : header_.fields) {
      if (cells.is_done()) return RowFault{RowFault::Kind::kTooFewCells, index};
      if (field.use != Use::kValue || !read_plain_decimal(cells, values[field.column])) {
        const std::string_view cell = cells.read();
        if (field.use == Use::kValue) {
          const ParsedElement element = parse_element(cell, schema_.modulus);
          if (element.fault != ElementFault::kNone) {
            return RowFault{RowFault::Kind::kBadValue, index, cell};
          }
          values[field.column] = element.value;
        } else if (field.use == Use::kUnnamed && !cell.empty()) {
          return RowFault{RowFault::Kind::kUnnamedValue, index, cell};
        }
      }
      ++index;
    }
    for (; !cells.is_done(); ++index) {
      const std::string_view cell = cells.read();
      if (!cell.empty()) return RowFault{RowFault::Kind::kUnnamedValue, index, cell};
    }
    return std::nullopt;
  }

  void require_valid(std::span<const size_t> rows) const {
    std::vector<uint32_t> values(schema_.columns.size());
    for (const size_t offset : rows) {
      if (const std::optional<RowFault> fault = parse(offset, values.data())) {
        fail_input("{}, line {}, column {}{}", origin_, position_of(text_, offset).line,
                   fault->field + 1, describe(*fault));
      }
    }
  }

 private:
  // The fast path, for the form that programs write. It leaves any other cell unread.
  bool read_plain_decimal(CellReader& cells, uint32_t& value) const {
    constexpr size_t kMaxDigits = 10;
    const std::string_view rest = cells.rest().substr(0, kMaxDigits);
    // A column of bits is quicker in the loop.
    const bool is_long = rest.size() >= sizeof(uint64_t) && is_digit(rest[1]);
    auto [number, size] = is_long ? leading_digits(rest.data()) : Digits{};
    for (; size < rest.size() && is_digit(rest[size]); ++size) {
      number = number * 10 + (rest[size] - '0');
    }
    value = static_cast<uint32_t>(number);
    return size > 0 && number < schema_.modulus && cells.skip(size);
  }

  std::string describe(const RowFault& fault) const {
    if (fault.kind == RowFault::Kind::kTooFewCells) {
      return fmt::format(": the row has {}, but the header has {}", counted(fault.field, "cell"),
                         header_.fields.size());
    }
    if (fault.kind == RowFault::Kind::kUnnamedValue) {
      return fmt::format(": {} is in a column that the header does not name", quote(fault.cell));
    }
    const ElementFault cause = parse_element(fault.cell, schema_.modulus).fault;
    return fmt::format(" ({}): {}", quote(schema_.columns[header_.fields[fault.field].column]),
                       explain(cause, fault.cell, schema_.modulus));
  }

  std::string_view text_;
  std::string_view origin_;
  const TableSchema& schema_;
  const CsvHeader& header_;
};

// Returns the first row that has a fault, or the number of rows.
size_t fill_table(const RowParser& parser, std::span<const size_t> rows, HostTable& table) {
  const size_t n_columns = table.n_columns();
  const size_t tile_rows = std::min(rows.size(), kTileRows);
  size_t first_fault = rows.size();
  // Made here, since nothing may throw among the threads.
  const int n_workers = usable_threads_if(rows.size() > kTileRows);
  std::vector<uint32_t> tiles(n_workers * tile_rows * n_columns);
#pragma omp parallel for schedule(static) reduction(min : first_fault) num_threads(n_workers)
  for (size_t first = 0; first < rows.size(); first += tile_rows) {
    uint32_t* values = tiles.data() + omp_get_thread_num() * tile_rows * n_columns;
    const size_t n_rows = std::min(tile_rows, rows.size() - first);
    for (size_t i = 0; i < n_rows && first + i < first_fault; ++i) {
      if (parser.parse(rows[first + i], values + i * n_columns)) first_fault = first + i;
    }
    store_tile(values, {first, n_rows, 0, n_columns}, table);
  }
  return first_fault;
}

// A blank row among the others may be one whose values were lost.
std::string note_on_blank_rows(std::string_view text, std::span<const size_t> rows,
                               char separator) {
  for (size_t i = 0; i + 1 < rows.size(); ++i) {
    CellReader cells(text, rows[i], separator);
    while (!cells.is_done()) cells.read();
    const size_t next_line = cells.offset() + (ends_line(text, cells.offset() - 1) ? 0 : 1);
    if (next_line < rows[i + 1]) {
      return fmt::format(" (line {} is blank, and does not count)",
                         position_of(text, next_line).line);
    }
  }
  return "";
}

HostTable parse_text(std::string_view bytes, std::string_view origin, const TableSchema& schema,
                     char usual_separator) {
  const DecodedText decoded(bytes, origin);
  const std::string_view text = decoded.text();
  const CsvHeader header = read_csv_header(text, origin, schema, usual_separator);
  const std::vector<size_t> rows = find_rows(text, header.rows_offset, header.separator);
  if (rows.empty() && schema.allow_no_rows) return {};
  const RowParser parser(text, origin, schema, header);

  // A stray row explains a wrong height better than the count does. And rows too short for their
  // cells must not get a table far larger than their file.
  if (!schema.allows_height(rows.size()) || rows.size() * schema.columns.size() > text.size()) {
    parser.require_valid(rows);
  }
  if (!schema.allows_height(rows.size())) {
    fail_height(rows.size(), origin, note_on_blank_rows(text, rows, header.separator));
  }

  HostTable table = allocate_table(rows.size(), schema.columns.size(), origin);
  parser.require_valid(std::span(rows).subspan(fill_table(parser, rows, table)));
  return table;
}

}  // namespace

HostTable parse_csv(std::string_view bytes, std::string_view origin, const TableSchema& schema) {
  return parse_text(bytes, origin, schema, ',');
}

HostTable parse_tsv(std::string_view bytes, std::string_view origin, const TableSchema& schema) {
  return parse_text(bytes, origin, schema, '\t');
}

}  // namespace gyre::io
