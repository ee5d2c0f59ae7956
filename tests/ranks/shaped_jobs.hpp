#pragma once

// Jobs that are described by their shape alone, for tests of what the shape costs.

#include <random>
#include <string>
#include <vector>

#include "tests/ranks/jobs.hpp"

namespace gyre::test {

struct TableShape {
  uint32_t log_rows = 1;
  uint32_t n_columns = 1;
  uint32_t n_lookup_pairs = 0;  // The two of a pair cancel.
  uint32_t n_next_columns = 0;  // Read on the next row too. At most `n_columns`.
  uint32_t n_far_offsets = 0;   // More rows on which the first column is read. Circle only.
  uint32_t n_fixed_columns = 0;
  bool has_cached_column = false;
  Layout layout = Layout::kColumnMajor;
};

struct JobShape {
  Protocol protocol = Protocol::kCircle;
  std::vector<TableShape> tables;
  ProveOptions options;

  // With traces that satisfy the AIR.
  Job make() const;
  // With traces that have a shape and no cells, which is enough for a plan.
  Job make_without_cells() const;

  std::string description() const;
};

// From `least` to `most`. Unlike the standard's distributions, it is the same in every library.
uint32_t draw(std::mt19937& random, uint32_t least, uint32_t most);

// The tallest table has 2^log_tallest rows, which is at least 2^3. The grinding is short.
JobShape random_shape(std::mt19937& random, Protocol protocol, uint32_t log_tallest,
                      uint32_t most_columns);

}  // namespace gyre::test
