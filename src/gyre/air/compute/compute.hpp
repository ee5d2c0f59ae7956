#pragma once

// compute/ fills the columns that an AIR does not leave to its traces, on the host's cores.
// air/recipe.hpp has the terms. Columns here hold canonical integers, in execution order.

#include <span>
#include <unordered_map>
#include <vector>

#include "gyre/air/check/row_evaluator.hpp"
#include "gyre/air/recipe.hpp"
#include "gyre/io/table_file.hpp"

namespace gyre::air {

using Column = std::span<const uint32_t>;

// The values of a recipe's sources, and the rows of its keys.
class Sources {
 public:
  static constexpr uint64_t kNoRow = UINT64_MAX;

  Sources() = default;
  Sources(const Recipe& recipe, std::vector<Column> columns);

  Column column(uint32_t source) const { return columns_[source]; }
  // The first row that has these values in the key's columns.
  uint64_t row_of(uint32_t key, std::span<const uint64_t> values) const;

 private:
  std::vector<Column> columns_;
  std::vector<std::unordered_map<uint64_t, uint32_t>> rows_;  // By key, then by fingerprint.
};

// What one table's formulas read, besides each other.
struct Frame {
  Field field = Field::kM31;
  size_t n_rows = 1;
  std::vector<Column> supplied;
  std::vector<Column> fixed;
  std::span<const uint32_t> public_values;
  const Sources* sources = nullptr;
};

uint64_t compute_constant(const Formula& formula, const Frame& frame);

// Fills a column from the row `begin` on, with formulas that read only `row` and `rows`.
void compute_from_row(std::span<const Formula> cycle, Field field, std::span<uint32_t> column,
                      size_t begin = 0);

// Fills the computed columns, which follow the supplied ones in `trace`. Returns the values of the
// recipe's `publics`.
std::vector<uint32_t> compute_columns(const TableRecipe& recipe, const Frame& frame,
                                      io::HostTable& trace);

// These two write in `traces`, which has one for each of the witness's tables.

// Counts each use of a tuple for the first row that offers it. One that none offers is left for
// `check` to find.
void count_uses(const Witness& witness, std::span<io::HostTable* const> traces);
void compute_intermediates(const Witness& witness, std::span<io::HostTable* const> traces);

}  // namespace gyre::air
