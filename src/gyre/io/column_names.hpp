#pragma once

// From the names that a file gives its columns to the schema's columns.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "gyre/io/table_file.hpp"

namespace gyre::io {

class ColumnNames {
 public:
  explicit ColumnNames(const TableSchema& schema);

  // Also takes `Is Load` for `is_load`, unless it could be two columns.
  std::optional<uint32_t> find(std::string_view name) const;

  // For each name its column, or nothing if it is empty or another table's. Every column must be
  // named once. Errors start with `place`, and call the list of names `holder`.
  std::vector<std::optional<uint32_t>> match(std::span<const std::string_view> names,
                                             std::string_view place, std::string_view holder) const;

  // The first few, for a message.
  std::string listed() const;

 private:
  const TableSchema& schema_;
  std::unordered_map<std::string_view, uint32_t> exact_;
  std::unordered_map<std::string, std::optional<uint32_t>> loose_;
};

}  // namespace gyre::io
