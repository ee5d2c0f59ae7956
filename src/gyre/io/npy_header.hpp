#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace gyre::io {

// The header of NumPy's array format, versions 1 to 3.
struct NpyHeader {
  size_t item_bytes = 0;  // 1, 2, 4 or 8. A bool is an unsigned byte.
  bool is_signed = false;
  bool is_big_endian = false;
  bool is_column_major = false;  // NumPy's "Fortran order".
  std::vector<uint64_t> shape;
  size_t values_offset = 0;
};

// Refuses arrays of anything but integers or bools.
NpyHeader parse_npy_header(std::string_view bytes, std::string_view origin);

// For little-endian uint32 values, column after column.
std::string encode_npy_header(size_t n_rows, size_t n_columns);

}  // namespace gyre::io
