#pragma once

// The header of NumPy's .npy format. npy.cpp reads the array that follows it.

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "gyre/io/byte_source.hpp"

namespace gyre::io {

// A plain array's items, or one field of a structured array's records.
struct NpyField {
  std::string name;  // Empty for a plain array, and for the padding between fields.
  std::string type;  // As NumPy spells it, such as `<u4`.
  size_t offset = 0;
};

// The header of NumPy's array format, versions 1 to 3.
struct NpyHeader {
  std::vector<NpyField> fields;
  bool is_structured = false;
  size_t item_bytes = 0;         // Of a whole record, if it is structured.
  bool is_column_major = false;  // NumPy's "Fortran order".
  std::vector<uint64_t> shape;
  size_t values_offset = 0;
};

NpyHeader read_npy_header(const ByteSource& source, std::string_view origin);

// For little-endian uint32 values, column after column.
std::string encode_npy_header(size_t n_rows, size_t n_columns);

// The columns need not be neighbours in memory.
void write_npy(const std::filesystem::path& path, std::span<const uint32_t* const> columns,
               size_t n_rows);

}  // namespace gyre::io
