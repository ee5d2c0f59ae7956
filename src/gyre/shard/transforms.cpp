#include "gyre/shard/transforms.hpp"

#include <bit>

#include "gyre/hal/trace_layout.hpp"

namespace gyre::shard {
namespace {

uint32_t log_rows_of(const TraceView& trace, Field field = Field::kM31) {
  require_well_formed(trace, field);
  return static_cast<uint32_t>(std::countr_zero(trace.n_rows));
}

}  // namespace

Table upload(Rank& rank, const TraceView& trace, Import how) {
  Table table(rank, trace.n_columns, log_rows_of(trace, how.field));
  rank.ops().import(
      trace, table.local_rows(), [](uint32_t /*first*/, uint32_t /*count*/) {}, how);
  return table;
}

std::vector<uint32_t> download(Rank& rank, TableView table) {
  return rank.ops().download(table.local);
}

ExtendedTrace import_and_extend(Rank& rank, const TraceView& trace, uint32_t log_blowup) {
  const uint32_t log_rows = log_rows_of(trace);
  ExtendedTrace result{.extension = Table(rank, trace.n_columns, log_rows + log_blowup)};
  const auto extend_columns = [&](uint32_t first, uint32_t count) {
    rank.ops().transform({.in = result.values.view().local.columns(first, count),
                          .from = Domain::canonical(log_rows),
                          .evaluates = true,
                          .out = result.extension.local_rows().columns(first, count)});
  };
  if (const std::optional<ConstMatrixView> borrowed = rank.ops().borrow(trace)) {
    result.values = Table(*borrowed);
    extend_columns(0, borrowed->n_columns);
  } else {
    result.values = Table(rank, trace.n_columns, log_rows);
    rank.ops().import(trace, result.values.local_rows(), extend_columns, {});
  }
  return result;
}

Table interpolate(Rank& rank, TableView values, Domain domain) {
  Table coefficients(rank, values.n_columns(), values.log_rows());
  rank.ops().transform({.in = values.local, .from = domain, .out = coefficients.local_rows()});
  return coefficients;
}

Table evaluate(Rank& rank, TableView coefficients, uint32_t log_rows) {
  Table values(rank, coefficients.n_columns(), log_rows);
  rank.ops().transform({.in = coefficients.local, .evaluates = true, .out = values.local_rows()});
  return values;
}

Table extend(Rank& rank, TableView values, Domain domain, uint32_t log_rows) {
  Table extension(rank, values.n_columns(), log_rows);
  rank.ops().transform(
      {.in = values.local, .from = domain, .evaluates = true, .out = extension.local_rows()});
  return extension;
}

std::vector<QM31> sample(Rank& rank, std::span<const SampleRequest> requests) {
  std::vector<SampleBatch> batches;
  for (const SampleRequest& request : requests) {
    batches.push_back({request.domain, request.point, local_columns(request.columns)});
  }
  // A sample is a weighted sum over rows, so the ranks' shares add up.
  const std::vector<QM31> share = rank.ops().sample(batches);
  const std::vector<uint32_t> all_shares =
      rank.group().all_gather({reinterpret_cast<const uint32_t*>(share.data()), 4 * share.size()});
  std::vector<QM31> samples(share.size());
  for (size_t i = 0; i < all_shares.size(); ++i) {
    M31& coordinate = samples[i / 4 % samples.size()][i % 4];
    coordinate = coordinate + M31{all_shares[i]};
  }
  return samples;
}

QM31 running_sum(Rank& rank, Table& table) {
  const MatrixView rows = table.local_rows();
  return rank.ops().running_sum(rows.columns(rows.n_columns - 4, 4));
}

}  // namespace gyre::shard
