#pragma once

// The header and the item types of NumPy's .npy format. npy.cpp reads an array with these.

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

// Turns the items of one of NumPy's types into field elements. Its conversions do not throw, and
// return whether all the items were in range.
struct ItemConverter {
  bool (*convert)(const char* items, size_t count, uint32_t modulus, uint32_t* out);
  bool (*gather)(const char* items, size_t stride_bytes, size_t count, uint32_t modulus,
                 uint32_t* out);
  std::string (*text)(const char* item);
};

// Refuses any type but integers and bools, in a message that starts with `subject`.
ItemConverter converter_for(std::string_view type, std::string_view subject);

}  // namespace gyre::io
