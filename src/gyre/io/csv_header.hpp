#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "gyre/io/table_file.hpp"

namespace gyre::io {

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
