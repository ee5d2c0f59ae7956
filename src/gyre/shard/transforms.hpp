#pragma once

// Work on whole columns: FFTs and sums down the rows.

#include <span>
#include <vector>

#include "gyre/shard/table.hpp"

namespace gyre::shard {

// Every rank gets all the words, column after column.
std::vector<uint32_t> download(Rank& rank, TableView table);

Coefficients interpolate(Rank& rank, TableView values, Domain domain);
// The values lie on a canonical domain. Their memory may become that of the coefficients.
Coefficients interpolate(Rank& rank, Table values);
// These give values on the canonical domain of 2^log_rows points. A lean tier does not keep those
// on the device. `extend` is the low-degree extension.
Table evaluate(Rank& rank, CoefficientsView coefficients, uint32_t log_rows);
Table extend(Rank& rank, TableView values, Domain domain, uint32_t log_rows);
// As the second `interpolate`.
Table extend(Rank& rank, Table values, uint32_t log_rows);

// The cut for the coefficients of values that have this one. Their pages are so small that every
// rank has a part of each block, which lets the ranks share the FFT's top layers.
Cut cut_of_coefficients(Cut cut);
// Fills the table's columns from `first_column` on with the polynomials' values. The table owns its
// rows.
void evaluate_into(Rank& rank, const Polynomials& polynomials, Table& values, size_t first_column);

// Uninitialised, and cut as `extend` would.
Table table_for_extension(Rank& rank, TableView values, uint32_t log_rows);

struct SampleRequest {
  Domain domain{};
  CirclePoint<QM31> point{};
  std::vector<TableView> columns;  // Their first rows lie on the domain.
};

// The value of each request's columns at its point.
std::vector<QM31> sample(Rank& rank, std::span<const SampleRequest> requests);

// Ops::running_sum, on the last four columns. Returns this rank's share of the total.
QM31 own_running_sum(Rank& rank, Table& table);

}  // namespace gyre::shard
