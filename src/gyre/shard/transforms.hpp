#pragma once

// Work on whole columns: transfers, FFTs and sums down the rows.

#include <span>
#include <vector>

#include "gyre/shard/table.hpp"

namespace gyre::shard {

// Always a copy.
Table upload(Rank& rank, const TraceView& trace, Import how = {});
std::vector<uint32_t> download(Rank& rank, TableView table);

struct ExtendedTrace {
  Table values;  // May borrow the caller's memory.
  Table extension;
};

// Extends the first columns while the later ones are still on their way.
ExtendedTrace import_and_extend(Rank& rank, const TraceView& trace, uint32_t log_blowup);

Table interpolate(Rank& rank, TableView values, Domain domain);
Table evaluate(Rank& rank, TableView coefficients, uint32_t log_rows);
Table extend(Rank& rank, TableView values, Domain domain, uint32_t log_rows);

struct SampleRequest {
  Domain domain{};
  CirclePoint<QM31> point{};
  std::vector<TableView> columns;  // Their first rows lie on the domain.
};

std::vector<QM31> sample(Rank& rank, std::span<const SampleRequest> requests);

// Ops::running_sum, on the last four columns.
QM31 running_sum(Rank& rank, Table& table);

}  // namespace gyre::shard
