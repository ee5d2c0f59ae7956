#include "gyre/io/npy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <type_traits>

#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/base/threads.hpp"
#include "gyre/io/element.hpp"
#include "gyre/io/npy_header.hpp"
#include "gyre/io/table_building.hpp"

namespace gyre::io {
namespace {

// Small enough to stay in the first-level cache.
constexpr size_t kTileValues = 8192;
constexpr size_t kMaxTileColumns = 32;

// The values of an array in one of the file's integer types.
template <class T, bool kIsBigEndian>
struct Items {
  static T load(const char* items, size_t index) {
    std::array<char, sizeof(T)> bytes;
    std::memcpy(bytes.data(), items + index * sizeof(T), sizeof(T));
    if constexpr (kIsBigEndian) std::ranges::reverse(bytes);
    return std::bit_cast<T>(bytes);
  }

  // Has no branches, so that it vectorises. Returns whether all were in range.
  static bool convert(const char* items, size_t count, uint32_t modulus, uint32_t* out) {
    uint32_t faults = 0;
    for (size_t i = 0; i < count; ++i) {
      const T value = load(items, i);
      // All ones for a negative value, whose upper half must then be all ones too.
      const uint32_t sign = value < 0 ? ~0u : 0u;
      const auto wide = static_cast<uint64_t>(+value);
      const auto low = static_cast<uint32_t>(wide);
      if constexpr (sizeof(T) == 8) faults |= static_cast<uint32_t>(wide >> 32) ^ sign;
      // A size of 2^32 would wrap to 0, so negative values compare their size less one.
      faults |= static_cast<uint32_t>((low ^ sign) >= modulus + sign);
      out[i] = low + (modulus & sign);
    }
    return faults == 0;
  }

  static std::string text(const char* item) { return std::to_string(load(item, 0)); }
};

struct Converter {
  bool (*convert)(const char* items, size_t count, uint32_t modulus, uint32_t* out);
  std::string (*text)(const char* item);
};

template <class T>
Converter converter_for_type(bool is_big_endian) {
  if (is_big_endian) return {Items<T, true>::convert, Items<T, true>::text};
  return {Items<T, false>::convert, Items<T, false>::text};
}

template <class Signed>
Converter converter_for_width(const NpyHeader& header) {
  return header.is_signed ? converter_for_type<Signed>(header.is_big_endian)
                          : converter_for_type<std::make_unsigned_t<Signed>>(header.is_big_endian);
}

Converter converter_for(const NpyHeader& header) {
  switch (header.item_bytes) {
    case 1: return converter_for_width<int8_t>(header);
    case 2: return converter_for_width<int16_t>(header);
    case 4: return converter_for_width<int32_t>(header);
    default: return converter_for_width<int64_t>(header);
  }
}

struct Array {
  const char* items = nullptr;
  size_t item_bytes = 0;
  size_t n_rows = 0;
  size_t n_columns = 0;
  bool is_column_major = false;
  Converter converter{};
  uint32_t modulus = 0;

  const char* item(size_t index) const { return items + index * item_bytes; }
  bool convert(size_t first, size_t count, uint32_t* out) const {
    return converter.convert(item(first), count, modulus, out);
  }
};

bool copy_columns(const Array& array, HostTable& table) {
  const size_t n_values = array.n_rows * array.n_columns;
  uint32_t* out = table.column(0).data();
  bool in_range = true;
#pragma omp parallel for schedule(static) reduction(&& : in_range) \
    num_threads(usable_threads_if(n_values > kTileValues))
  for (size_t first = 0; first < n_values; first += kTileValues) {
    in_range =
        array.convert(first, std::min(kTileValues, n_values - first), out + first) && in_range;
  }
  return in_range;
}

bool transpose_tile(const Array& array, const Tile& tile, HostTable& table) {
  std::array<uint32_t, kTileValues> rows;
  const size_t first = tile.first_row * array.n_columns + tile.first_column;
  bool in_range = true;
  if (tile.n_columns == array.n_columns) {
    in_range = array.convert(first, tile.n_rows * tile.n_columns, rows.data());
  } else {
    for (size_t row = 0; row < tile.n_rows; ++row) {
      in_range &=
          array.convert(first + row * array.n_columns, tile.n_columns, &rows[row * tile.n_columns]);
    }
  }
  store_tile(rows.data(), tile, table);
  return in_range;
}

bool transpose_rows(const Array& array, HostTable& table) {
  const size_t tile_columns = std::min(array.n_columns, kMaxTileColumns);
  const size_t tile_rows = std::min(array.n_rows, std::bit_floor(kTileValues / tile_columns));
  bool in_range = true;
#pragma omp parallel for schedule(static) reduction(&& : in_range) \
    num_threads(usable_threads_if(array.n_rows > tile_rows))
  for (size_t row = 0; row < array.n_rows; row += tile_rows) {
    for (size_t column = 0; column < array.n_columns; column += tile_columns) {
      const Tile tile{row, tile_rows, column, std::min(tile_columns, array.n_columns - column)};
      in_range = transpose_tile(array, tile, table) && in_range;
    }
  }
  return in_range;
}

[[noreturn]] void fail_out_of_range(const Array& array, std::string_view origin,
                                    const TableSchema& schema) {
  for (size_t index = 0; index < array.n_rows * array.n_columns; ++index) {
    uint32_t value = 0;
    if (array.convert(index, 1, &value)) continue;
    const size_t row = array.is_column_major ? index % array.n_rows : index / array.n_columns;
    const size_t column = array.is_column_major ? index / array.n_rows : index % array.n_columns;
    fail_input(
        "{}, row {}, column {}: {}", origin, row, quote(schema.columns[column]),
        explain(ElementFault::kTooLarge, array.converter.text(array.item(index)), array.modulus));
  }
  fail_input("{} changed while it was read", origin);
}

void require_shape(const std::vector<uint64_t>& shape, size_t n_columns, std::string_view origin) {
  if (shape.size() == 1 ? n_columns == 1 : shape.size() == 2 && shape[1] == n_columns) return;
  if (shape.size() > 2) {
    fail_input("{} has {} dimensions; expected the shape (rows, {})", origin, shape.size(),
               n_columns);
  }
  const bool is_transposed = shape.size() == 2 && shape[0] == n_columns;
  fail_input("{} has the shape ({}{}); expected (rows, {}){}", origin, fmt::join(shape, ", "),
             shape.size() == 1 ? "," : "", n_columns, is_transposed ? ", so transpose it" : "");
}

void require_size(const Array& array, size_t size_bytes, std::string_view origin) {
  const size_t row_bytes = array.n_columns * array.item_bytes;
  if (size_bytes / row_bytes < array.n_rows) {
    fail_input("{} is cut short: its header promises {} of {}, but {} follow it", origin,
               counted(array.n_rows, "row"), counted(row_bytes, "byte"),
               counted(size_bytes, "byte"));
  }
  if (size_bytes > array.n_rows * row_bytes) {
    fail_input("{} has {} after its array", origin,
               counted(size_bytes - array.n_rows * row_bytes, "stray byte"));
  }
}

}  // namespace

HostTable parse_npy(std::string_view bytes, std::string_view origin, const TableSchema& schema) {
  const NpyHeader header = parse_npy_header(bytes, origin);
  require_shape(header.shape, schema.columns.size(), origin);
  const Array array{.items = bytes.data() + header.values_offset,
                    .item_bytes = header.item_bytes,
                    .n_rows = header.shape[0],
                    .n_columns = schema.columns.size(),
                    .is_column_major = header.is_column_major || schema.columns.size() == 1,
                    .converter = converter_for(header),
                    .modulus = schema.modulus};
  require_size(array, bytes.size() - header.values_offset, origin);
  if (!std::has_single_bit(array.n_rows)) fail_height(array.n_rows, origin);

  HostTable table = allocate_table(array.n_rows, array.n_columns, origin);
  const bool in_range =
      array.is_column_major ? copy_columns(array, table) : transpose_rows(array, table);
  if (!in_range) fail_out_of_range(array, origin, schema);
  return table;
}

}  // namespace gyre::io
