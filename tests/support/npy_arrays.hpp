#pragma once

// NumPy's files, for tests.

#include <fmt/core.h>

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace gyre::io {

inline std::string little_endian(uint64_t value, size_t n_bytes) {
  std::string bytes;
  for (size_t i = 0; i < n_bytes; ++i) bytes += static_cast<char>(value >> 8 * i);
  return bytes;
}

// `type` is a Python literal. The header is not padded, so the values are not aligned either.
inline std::string npy_start(const std::string& type, const std::string& shape,
                             bool is_column_major = false, char version = 1) {
  const std::string dictionary =
      fmt::format("{{'descr': {}, 'fortran_order': {}, 'shape': {}, }}\n", type,
                  is_column_major ? "True" : "False", shape);
  return std::string("\x93NUMPY") + version + '\0' +
         little_endian(dictionary.size(), version == 1 ? 2 : 4) + dictionary;
}

struct Array {
  std::string type = "<i8";
  std::string shape;
  std::vector<int64_t> values;
  bool is_column_major = false;
  char version = 1;
};

inline std::string encode(const Array& array) {
  std::string bytes =
      npy_start("'" + array.type + "'", array.shape, array.is_column_major, array.version);
  for (const int64_t value : array.values) {
    const std::string item = little_endian(value, array.type.back() - '0');
    bytes += array.type[0] == '>' ? std::string(item.rbegin(), item.rend()) : item;
  }
  return bytes;
}

inline uint32_t zip_checksum(const std::string& bytes) {
  uint32_t crc = ~0U;
  for (const char byte : bytes) {
    crc ^= static_cast<uint8_t>(byte);
    for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (crc & 1) * 0xedb88320;
  }
  return ~crc;
}

// Of names and contents, without compression.
inline std::string zip(const std::vector<std::pair<std::string, std::string>>& entries) {
  std::string files;
  std::string directory;
  for (const auto& [name, contents] : entries) {
    const std::string size = little_endian(contents.size(), 4);
    const std::string fields = fmt::format(
        "{}{}{}{}{}{}", little_endian(20, 2), little_endian(0, 8),
        little_endian(zip_checksum(contents), 4), size, size, little_endian(name.size(), 4));
    directory += fmt::format("PK\1\2{}{}{}{}{}", little_endian(20, 2), fields,
                             std::string(10, '\0'), little_endian(files.size(), 4), name);
    files += fmt::format("PK\3\4{}{}{}", fields, name, contents);
  }
  const std::string count = little_endian(entries.size(), 2);
  return files + directory + "PK\5\6" + little_endian(0, 4) + count + count +
         little_endian(directory.size(), 4) + little_endian(files.size(), 4) + little_endian(0, 2);
}

}  // namespace gyre::io
