#pragma once

// Work on whole columns: FFTs and sums down the rows.

#include <span>
#include <vector>

#include "gyre/shard/table.hpp"

namespace gyre::shard {

// Every rank gets all the words, column after column.
std::vector<uint32_t> download(Rank& rank, TableView table);

Table interpolate(Rank& rank, TableView values, Domain domain);
// Both give values on a canonical domain, which a lean tier does not keep on the device.
Table evaluate(Rank& rank, TableView coefficients, uint32_t log_rows);
Table extend(Rank& rank, TableView values, Domain domain, uint32_t log_rows);
// From a canonical domain. The values' memory may become that of the coefficients.
Table extend(Rank& rank, Table values, uint32_t log_rows);

// How the coefficients of values with this cut lie: in pages so small that every rank has its part
// of each block's worth.
Cut cut_of_coefficients(Cut cut);
// Those columns of a table that owns its rows take the polynomials' values.
void evaluate_into(Rank& rank, const Polynomials& polynomials, Table& values, size_t first_column);

struct SampleRequest {
  Domain domain{};
  CirclePoint<QM31> point{};
  std::vector<TableView> columns;  // Their first rows lie on the domain.
};

std::vector<QM31> sample(Rank& rank, std::span<const SampleRequest> requests);

// Ops::running_sum, on the last four columns.
QM31 running_sum(Rank& rank, Table& table);

}  // namespace gyre::shard
