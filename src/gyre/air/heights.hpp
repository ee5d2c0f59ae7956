#pragma once

// What an AIR asks of its tables' heights, under any protocol.
//
// Lookups limit heights too. A bus balances modulo the field's prime, which is a balance over the
// integers only while the counts of each sign add up to less than the prime.

#include <cstdint>
#include <optional>
#include <vector>

#include "gyre/air/definition.hpp"

namespace gyre::air {

// The log height of each table, or nothing if it is absent.
using Heights = std::vector<std::optional<uint32_t>>;

inline uint64_t n_rows_of(std::optional<uint32_t> log_rows) {
  return log_rows ? uint64_t{1} << *log_rows : 0;
}

// Refuses a height that the table's `optional`, `rows` or `max_rows` forbids.
void require_allowed_height(const Table& table, std::optional<uint32_t> log_rows);

// The table's first group of fixed columns that is a file, and so has a height of its own.
std::optional<uint32_t> first_fixed_file(const Definition& air, const Table& table);

void require_fixed_height(const Table& table, uint32_t log_rows, const FixedGroup& group,
                          size_t n_fixed_rows);

// The integer of least size that has this residue.
constexpr int64_t signed_count(uint32_t residue, uint32_t modulus) {
  return residue > modulus / 2 ? int64_t{residue} - modulus : residue;
}

// The most that some lookups of one bus may send, and the most that they may receive.
class CountBound {
 public:
  // A lookup's weight bounds both. A count that is a literal adds its own size to its side, if
  // that is more. Returns whether both are still below the modulus.
  bool add(uint32_t weight, std::optional<uint32_t> literal, uint64_t n_rows, uint32_t modulus);

 private:
  uint64_t sent_ = 0;
  uint64_t received_ = 0;
};

// For each node, its residue if it is made of integers alone.
std::vector<std::optional<uint32_t>> literal_nodes(const Table& table, uint32_t modulus);
// The same for each lookup's count.
std::vector<std::optional<uint32_t>> literal_counts(const Table& table, uint32_t modulus);

// Refuses heights at which some bus's CountBound reaches the modulus.
void require_counts_cannot_wrap(const Definition& air, const Heights& heights, uint32_t modulus);

}  // namespace gyre::air
