#pragma once

// The reader of each format of a table's file, and then what those readers share. table_file.cpp
// picks a reader by the file's extension.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "gyre/io/byte_source.hpp"
#include "gyre/io/npy_format.hpp"
#include "gyre/io/table_file.hpp"

namespace gyre::io {

// Takes CSV in all the forms that docs/reference/traces.md lists. Of several faults, it reports the
// first.
HostTable parse_csv(std::string_view bytes, std::string_view origin, const TableSchema& schema);
// As `parse_csv`, but it prefers tabs where another separator would fit the header equally well.
HostTable parse_tsv(std::string_view bytes, std::string_view origin, const TableSchema& schema);

// A plain array has no names, so it must have exactly the schema's columns, in the schema's order.
// A structured array's fields are matched by name.
HostTable read_npy(const ByteSource& source, std::string_view origin, const TableSchema& schema);
// The same where the header is known.
HostTable read_array(const ByteSource& source, const NpyHeader& header, std::string_view origin,
                     const TableSchema& schema);

inline HostTable parse_npy(std::string_view bytes, std::string_view origin,
                           const TableSchema& schema) {
  return read_npy(ByteSource(bytes), origin, schema);
}

// NumPy's ZIP archive of arrays: one for each column, named after it, or one for the whole table.
HostTable parse_npz(std::string_view bytes, std::string_view origin, const TableSchema& schema);

// Matches the names that a file gives its columns with the schema's columns.
class ColumnNames {
 public:
  explicit ColumnNames(const TableSchema& schema);

  // Also takes `Is Load` for `is_load`, unless it could be two columns.
  std::optional<uint32_t> find(std::string_view name) const;

  // For each name its column, or nothing if it is empty or another table's. Every column must be
  // named once. Errors start with `place`, and call the list of names `holder`.
  std::vector<std::optional<uint32_t>> match(std::span<const std::string_view> names,
                                             std::string_view place, std::string_view holder) const;

  // The schema's first few names, for a message.
  std::string listed() const;

 private:
  const TableSchema& schema_;
  std::unordered_map<std::string_view, uint32_t> exact_;
  std::unordered_map<std::string, std::optional<uint32_t>> folded_;  // Empty where two collide.
};

// A table from an array for each column. `read` gives the one at an index of `names`.
using ReadColumn = std::function<HostTable(size_t index, const TableSchema& schema)>;
HostTable join_columns(std::span<const std::string_view> names, const ReadColumn& read,
                       std::string_view origin, std::string_view holder, const TableSchema& schema);

// For a height that is not a power of two; names the two nearest. `note` ends the message.
[[noreturn]] void fail_height(size_t n_rows, std::string_view origin, std::string_view note = {});

// As `allocate_table`, for uninitialised bytes.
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
