#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gyre::io {

inline constexpr size_t kMaxJsonDepth = 64;
inline constexpr size_t kMaxJsonValues = size_t{1} << 23;

// A JSON value that remembers its line, for messages, and keeps numbers as they were written, so
// that none is rounded.
struct Json {
  enum class Kind : uint8_t { kNull, kBoolean, kNumber, kString, kList, kObject };

  Kind kind = Kind::kNull;
  uint32_t line = 0;
  std::string key;          // Of an object's member.
  std::string text;         // A string's contents; any other scalar as it was written.
  std::vector<Json> items;  // A list's items or an object's members, in the file's order.

  // An object's member, or null.
  const Json* find(std::string_view member_key) const;
  // Nothing unless this is a whole number below 2^64, written as `5` or `5.0`.
  std::optional<uint64_t> as_unsigned() const;
  // For messages: "a list", "the string 'x'", "1.5".
  std::string describe() const;
};

// Takes the encodings of DecodedText, and refuses a repeated key. Errors start with `origin`, the
// line and the column.
Json parse_json(std::string_view bytes, std::string_view origin, uint32_t first_line = 1);
Json read_json(const std::filesystem::path& path, size_t max_bytes);

}  // namespace gyre::io
