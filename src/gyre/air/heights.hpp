#pragma once

// What an AIR asks of its tables' heights, under any protocol.

#include <optional>
#include <vector>

#include "gyre/air/definition.hpp"

namespace gyre::air {

// The log height of each table, or nothing if it is absent.
using Heights = std::vector<std::optional<uint32_t>>;

inline uint64_t n_rows_of(std::optional<uint32_t> log_rows) {
  return log_rows ? uint64_t{1} << *log_rows : 0;
}

// By `optional`, `rows` and `max_rows`.
void require_allowed_height(const Table& table, std::optional<uint32_t> log_rows);

void require_fixed_height(const Table& table, uint32_t log_rows, const FixedGroup& group,
                          size_t n_fixed_rows);

}  // namespace gyre::air
