#include <fmt/format.h>
#include <omp.h>

#include <algorithm>
#include <array>
#include <bit>

#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/base/threads.hpp"
#include "gyre/io/element.hpp"
#include "gyre/io/npy_format.hpp"
#include "gyre/io/npy_items.hpp"
#include "gyre/io/table_formats.hpp"

namespace gyre::io {
namespace {

// A block is read from the file at once. It should stay in the second-level cache, and a tile in
// the first.
constexpr size_t kBlockBytes = size_t{128} << 10;
constexpr size_t kMaxBlockBytes = size_t{4} << 20;
constexpr size_t kTurnsOfThread = 8;
constexpr size_t kTileValues = 8192;
constexpr size_t kMaxTileColumns = 32;
constexpr size_t kRunCells = RunSink::Run::extent;
// Each thread holds all the rows of a run.
constexpr size_t kMaxRunBytes = size_t{16} << 20;

class ArrayReader {
 public:
  ArrayReader(const ByteSource& source, const NpyHeader& header, std::string_view origin,
              const TableSchema& schema)
      : source_(source), header_(header), origin_(origin), schema_(schema) {}

  HostTable read_plain() const {
    const ItemConverter converter = converter_for(header_.fields.front().type, origin_);
    require_plain_shape();
    const size_t n_columns = schema_.columns.size();
    const size_t item_bytes = header_.item_bytes;
    const bool is_column_major = header_.is_column_major || n_columns == 1;
    const size_t n_rows = checked_height(n_columns * item_bytes);
    std::vector<Column> columns(n_columns, {converter});
    for (size_t i = 0; i < n_columns; ++i) {
      columns[i].offset = i * item_bytes * (is_column_major ? n_rows : 1);
    }
    if (sink_accepts(columns, is_column_major ? item_bytes : n_columns * item_bytes)) {
      if (is_column_major ? sink_columns(converter) : sink_rows(columns, n_columns * item_bytes)) {
        return {};
      }
    } else {
      HostTable table = allocate_table(n_rows, n_columns, origin_);
      if (is_column_major ? copy_columns(converter, table) : transpose_rows(converter, table)) {
        return table;
      }
    }
    scan(n_rows * n_columns, item_bytes, [&](const char* item, size_t index) {
      const size_t row = is_column_major ? index % n_rows : index / n_columns;
      const size_t column = is_column_major ? index / n_rows : index % n_columns;
      require_in_range(converter, item, row, column);
    });
  }

  HostTable read_records() const {
    const std::vector<Column> columns = match_fields();
    const std::vector<uint64_t>& shape = header_.shape;
    if (shape.size() != 1 && (shape.size() != 2 || shape[1] != 1)) {
      fail_input("{} has records in {}; expected one record for each row", origin_,
                 counted(shape.size(), "dimension"));
    }
    const size_t record_bytes = header_.item_bytes;
    const size_t n_rows = checked_height(record_bytes);
    if (sink_accepts(columns, record_bytes)) {
      if (sink_rows(columns, record_bytes)) return {};
    } else {
      HostTable table = allocate_table(n_rows, columns.size(), origin_);
      if (gather_records(columns, table)) return table;
    }
    scan(n_rows, record_bytes, [&](const char* record, size_t row) {
      for (size_t i = 0; i < columns.size(); ++i) {
        require_in_range(columns[i].converter, record + columns[i].offset, row, i);
      }
    });
  }

 private:
  struct Column {
    ItemConverter converter{};
    size_t offset = 0;  // Of its first item among the values.
  };

  std::vector<Column> match_fields() const {
    std::vector<std::string_view> names;
    std::vector<const NpyField*> fields;
    for (const NpyField& field : header_.fields) {
      if (field.name.empty()) continue;
      names.emplace_back(field.name);
      fields.push_back(&field);
    }
    const std::vector<std::optional<uint32_t>> matches =
        ColumnNames(schema_).match(names, origin_, "the array");
    std::vector<Column> columns(schema_.columns.size());
    for (size_t i = 0; i < names.size(); ++i) {
      const std::optional<uint32_t> column = matches[i];
      if (!column) continue;
      const std::string subject = fmt::format("{}: the column {}", origin_, quote(names[i]));
      columns[*column] = {converter_for(fields[i]->type, subject), fields[i]->offset};
    }
    return columns;
  }

  void require_plain_shape() const {
    const std::vector<uint64_t>& shape = header_.shape;
    const size_t n_columns = schema_.columns.size();
    if (shape.size() == 1 ? n_columns == 1 : shape.size() == 2 && shape[1] == n_columns) return;
    if (shape.size() > 2) {
      fail_input("{} has {} dimensions; expected the shape (rows, {})", origin_, shape.size(),
                 n_columns);
    }
    const bool is_transposed = shape.size() == 2 && shape[0] == n_columns;
    fail_input("{} has the shape ({}{}); expected (rows, {}){}", origin_, fmt::join(shape, ", "),
               shape.size() == 1 ? "," : "", n_columns, is_transposed ? ", so transpose it" : "");
  }

  // Refuses a file whose size is not what its header promises.
  size_t checked_height(size_t row_bytes) const {
    const size_t n_rows = header_.shape[0];
    const size_t size_bytes = source_.size() - header_.values_offset;
    if (size_bytes / row_bytes < n_rows) {
      fail_input("{} is cut short: its header promises {} of {}, but {} follow it", origin_,
                 counted(n_rows, "row"), counted(row_bytes, "byte"), counted(size_bytes, "byte"));
    }
    if (size_bytes > n_rows * row_bytes) {
      fail_input("{} has {} after its array", origin_,
                 counted(size_bytes - n_rows * row_bytes, "stray byte"));
    }
    if (!schema_.allows_height(n_rows)) fail_height(n_rows, origin_);
    return n_rows;
  }

  // Calls `visit(bytes, first, count)` on all cores for blocks of the array's items or rows, of
  // `least_count` or more where there are as many. Returns whether every call returned true.
  template <class Visit>
  bool for_each_block(size_t n_units, size_t unit_bytes, size_t least_count, Visit visit) const {
    const size_t wanted = std::max(kBlockBytes / unit_bytes, least_count);
    const size_t step = std::bit_floor(std::clamp<size_t>(wanted, 1, n_units));
    const int n_workers = usable_threads_if(n_units > step);
    // Made here, since nothing may throw among the threads.
    const std::unique_ptr<char[]> buffers = allocate_bytes(n_workers * step * unit_bytes, origin_);
    // A thread that shares its core, as with a GPU's start, would hold up equal parts. Long turns
    // keep the file's read-ahead, and the threads off each other's pages.
    const size_t turn = 1 + (n_units >> std::countr_zero(step)) / (kTurnsOfThread * n_workers);
    bool holds = true;
#pragma omp parallel for schedule(dynamic, turn) reduction(&& : holds) num_threads(n_workers)
    for (size_t first = 0; first < n_units; first += step) {
      const size_t count = std::min(step, n_units - first);
      const char* bytes =
          source_.fetch(header_.values_offset + first * unit_bytes, count * unit_bytes,
                        &buffers[omp_get_thread_num() * step * unit_bytes]);
      holds = visit(bytes, first, count) && holds;
    }
    return holds;
  }

  bool copy_columns(const ItemConverter& converter, HostTable& table) const {
    uint32_t* out = table.column(0).data();
    return for_each_block(table.n_rows() * table.n_columns(), header_.item_bytes, 1,
                          [&](const char* items, size_t first, size_t count) {
                            return converter.convert(items, count, schema_.modulus, out + first);
                          });
  }

  bool gather_records(std::span<const Column> columns, HostTable& table) const {
    const auto gather = [&](const char* records, size_t first, size_t count) {
      bool in_range = true;
      for (size_t i = 0; i < columns.size(); ++i) {
        in_range &= columns[i].converter.gather(records + columns[i].offset, header_.item_bytes,
                                                count, schema_.modulus, &table.column(i)[first]);
      }
      return in_range;
    };
    return for_each_block(table.n_rows(), header_.item_bytes, 1, gather);
  }

  // A column's items are `stride_bytes` apart. The sample is from a quarter of the way down, since
  // the second half may be nearly all padding.
  bool sink_accepts(std::span<const Column> columns, size_t stride_bytes) const {
    const size_t n_rows = header_.shape[0];
    const size_t run_bytes = kRunCells * stride_bytes;
    if (schema_.sink == nullptr || n_rows < kRunCells || !std::has_single_bit(n_rows) ||
        run_bytes > kMaxRunBytes) {
      return false;
    }
    HostTable sample = allocate_table(kRunCells, columns.size(), origin_);
    const size_t begin = header_.values_offset + n_rows / kRunCells / 4 * run_bytes;
    ByteSource::Block block;
    for (size_t i = 0; i < columns.size(); ++i) {
      const size_t within_row = columns[i].offset % stride_bytes;
      const size_t rows_offset = columns[i].offset - within_row;
      if (i == 0 || rows_offset != 0) block = source_.fetch(begin + rows_offset, run_bytes);
      if (!columns[i].converter.gather(&block.bytes[within_row], stride_bytes, kRunCells,
                                       schema_.modulus, sample.column(i).data())) {
        return false;
      }
    }
    return schema_.sink->accept(n_rows, sample, origin_);
  }

  // `convert(cells)` writes the run at this index, and returns whether it is in range.
  template <class Convert>
  bool sink_run(size_t index, Convert convert) const {
    alignas(64) std::array<uint32_t, kRunCells> cells;
    const bool in_range = convert(cells.data());
    if (in_range) schema_.sink->store(index, cells, omp_get_thread_num());
    return in_range;
  }

  bool sink_columns(const ItemConverter& converter) const {
    const auto sink = [&](const char* items, size_t first, size_t count) {
      bool in_range = true;
      for (size_t i = 0; i < count; i += kRunCells) {
        in_range &= sink_run((first + i) / kRunCells, [&](uint32_t* cells) {
          return converter.convert(items + i * header_.item_bytes, kRunCells, schema_.modulus,
                                   cells);
        });
      }
      return in_range;
    };
    return for_each_block(header_.shape[0] * schema_.columns.size(), header_.item_bytes, kRunCells,
                          sink);
  }

  bool sink_rows(std::span<const Column> columns, size_t row_bytes) const {
    const size_t n_rows = header_.shape[0];
    const auto sink = [&](const char* rows, size_t first, size_t count) {
      bool in_range = true;
      for (size_t row = 0; row < count; row += kRunCells) {
        for (size_t i = 0; i < columns.size(); ++i) {
          in_range &= sink_run((i * n_rows + first + row) / kRunCells, [&](uint32_t* cells) {
            return columns[i].converter.gather(rows + row * row_bytes + columns[i].offset,
                                               row_bytes, kRunCells, schema_.modulus, cells);
          });
        }
      }
      return in_range;
    };
    return for_each_block(n_rows, row_bytes, kRunCells, sink);
  }

  // `items` starts at the tile's first cell.
  bool transpose_tile(const ItemConverter& converter, const char* items, const Tile& tile,
                      HostTable& table) const {
    std::array<uint32_t, kTileValues> rows;
    bool in_range = true;
    if (tile.n_columns == table.n_columns()) {
      in_range =
          converter.convert(items, tile.n_rows * tile.n_columns, schema_.modulus, rows.data());
    } else {
      for (size_t row = 0; row < tile.n_rows; ++row) {
        in_range &= converter.convert(items + row * table.n_columns() * header_.item_bytes,
                                      tile.n_columns, schema_.modulus, &rows[row * tile.n_columns]);
      }
    }
    store_tile(rows.data(), tile, table);
    return in_range;
  }

  bool transpose_rows(const ItemConverter& converter, HostTable& table) const {
    const size_t n_columns = table.n_columns();
    const size_t tile_columns = std::min(n_columns, kMaxTileColumns);
    const size_t tile_rows = std::bit_floor(kTileValues / tile_columns);
    const auto transpose = [&](const char* items, size_t first, size_t count) {
      bool in_range = true;
      for (size_t row = 0; row < count; row += tile_rows) {
        for (size_t column = 0; column < n_columns; column += tile_columns) {
          const Tile tile{first + row, std::min(tile_rows, count - row), column,
                          std::min(tile_columns, n_columns - column)};
          const char* cell = items + (row * n_columns + column) * header_.item_bytes;
          in_range &= transpose_tile(converter, cell, tile, table);
        }
      }
      return in_range;
    };
    const size_t row_bytes = n_columns * header_.item_bytes;
    return for_each_block(table.n_rows(), row_bytes,
                          std::min(tile_rows, kMaxBlockBytes / row_bytes), transpose);
  }

  // Calls `require(bytes, index)` for each item or record in turn, to find the one out of range.
  template <class Require>
  [[noreturn]] void scan(size_t n_units, size_t unit_bytes, Require require) const {
    const size_t step = std::max<size_t>(kBlockBytes / unit_bytes, 1);
    for (size_t first = 0; first < n_units; first += step) {
      const size_t count = std::min(step, n_units - first);
      const ByteSource::Block block =
          source_.fetch(header_.values_offset + first * unit_bytes, count * unit_bytes);
      for (size_t i = 0; i < count; ++i) require(&block.bytes[i * unit_bytes], first + i);
    }
    fail_input("{} changed while it was read", origin_);
  }

  void require_in_range(const ItemConverter& converter, const char* item, size_t row,
                        size_t column) const {
    uint32_t value = 0;
    if (converter.convert(item, 1, schema_.modulus, &value)) return;
    fail_input("{}, row {}, column {}: {}", origin_, row, quote(schema_.columns[column]),
               explain(ElementFault::kTooLarge, converter.text(item), schema_.modulus));
  }

  const ByteSource& source_;
  const NpyHeader& header_;
  std::string_view origin_;
  const TableSchema& schema_;
};

}  // namespace

HostTable read_npy(const ByteSource& source, std::string_view origin, const TableSchema& schema) {
  return read_array(source, read_npy_header(source, origin), origin, schema);
}

HostTable read_array(const ByteSource& source, const NpyHeader& header, std::string_view origin,
                     const TableSchema& schema) {
  // Of any type and width, since an empty list becomes floats of the shape (0,).
  const bool is_empty =
      !header.shape.empty() && header.shape[0] == 0 && source.size() == header.values_offset;
  if (is_empty && schema.allow_no_rows) return {};
  const ArrayReader reader(source, header, origin, schema);
  return header.is_structured ? reader.read_records() : reader.read_plain();
}

}  // namespace gyre::io
