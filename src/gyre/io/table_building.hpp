#pragma once

// What the readers of the table formats need to fill a HostTable.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

#include "gyre/io/table_file.hpp"

namespace gyre::io {

// For a height that is not a power of two; names the two nearest. `note` ends the message.
[[noreturn]] void fail_height(size_t n_rows, std::string_view origin, std::string_view note = {});

// Throws kOutOfMemory, naming the file, if the table does not fit.
HostTable allocate_table(size_t n_rows, size_t n_columns, std::string_view origin);

// The same for uninitialised bytes.
std::unique_ptr<char[]> allocate_bytes(size_t n_bytes, std::string_view origin);

// A rectangle of a table. Columns lie a power of two apart, so the cells of a row compete for one
// cache set. Readers therefore gather rows in a small buffer, and store it column by column.
struct Tile {
  size_t first_row = 0;
  size_t n_rows = 0;
  size_t first_column = 0;
  size_t n_columns = 0;
};

// `rows` holds the tile's values, row after row.
void store_tile(const uint32_t* rows, const Tile& tile, HostTable& table);

}  // namespace gyre::io
