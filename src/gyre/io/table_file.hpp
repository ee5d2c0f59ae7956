#pragma once

// Files that hold one table: a trace, or a group of fixed columns.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "gyre/base/utility.hpp"

namespace gyre::io {

// Canonical field elements in host memory, column after column, rows in execution order.
class HostTable {
 public:
  HostTable() = default;
  // The values start uninitialised.
  HostTable(size_t n_rows, size_t n_columns)
      : n_rows_(n_rows),
        n_columns_(n_columns),
        values_(std::make_unique_for_overwrite<uint32_t[]>(n_rows * n_columns)) {}

  size_t n_rows() const { return n_rows_; }
  size_t n_columns() const { return n_columns_; }
  const uint32_t* data() const { return values_.get(); }
  std::span<uint32_t> column(size_t index) { return {values_.get() + index * n_rows_, n_rows_}; }
  std::span<const uint32_t> column(size_t index) const {
    return {data() + index * n_rows_, n_rows_};
  }

 private:
  size_t n_rows_ = 0;
  size_t n_columns_ = 0;
  std::unique_ptr<uint32_t[]> values_;
};

// Throws kOutOfMemory, naming the origin, if the table does not fit.
HostTable allocate_table(size_t n_rows, size_t n_columns, std::string_view origin);

// Takes a table in place of a HostTable, in *runs*: stretches of a column.
class RunSink : public Polymorphic {
 public:
  static constexpr uint32_t kLogRun = 9;
  using Run = std::span<const uint32_t, size_t{1} << kLogRun>;

  // Whether it takes this table. `sample` has one run of each column.
  virtual bool accept(size_t n_rows, const HostTable& sample, std::string_view origin) = 0;
  // Runs are counted down one column after another, and come in any order. `worker` tells apart the
  // threads that call it, and is below `usable_threads()`.
  virtual void store(size_t index, Run cells, size_t worker) noexcept = 0;
};

// What the caller expects of a file.
struct TableSchema {
  std::span<const std::string> columns;
  uint32_t modulus = 0;
  // A file of fixed columns may serve several tables, each of which takes some of them by name.
  bool allow_other_columns = false;
  bool allow_no_rows = false;
  bool allow_any_height = false;
  // It is offered one array of NumPy's, if the height is a power of two and at least a run. If it
  // accepts, the reader returns an empty table.
  RunSink* sink = nullptr;

  // Of a file that has rows.
  bool allows_height(size_t n_rows) const {
    return allow_any_height ? n_rows > 0 : std::has_single_bit(n_rows);
  }
};

// The formats' extensions, as messages list them.
inline constexpr const char* kTableExtensions = ".csv, .tsv, .npy or .npz";

// Whether the path has one of those extensions, in upper or lower case.
bool has_table_extension(const std::filesystem::path& path);

// Reads a file, in the format of its extension, into the schema's column order. The height is a
// power of two, unless the schema allows another. A file that changes meanwhile is refused.
HostTable read_table(const std::filesystem::path& path, const TableSchema& schema);

void write_npy(const std::filesystem::path& path, const HostTable& table);

}  // namespace gyre::io
