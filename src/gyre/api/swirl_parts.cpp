#include "gyre/api/swirl_parts.hpp"

#include "gyre/api/inputs.hpp"
#include "gyre/hal/trace_layout.hpp"
#include "gyre/swirl/air_rules.hpp"

namespace gyre::detail {
namespace {

// Columns that are neighbours in the trace stay in one view.
swirl::PartSource source_of(const TraceView& trace, std::span<const uint32_t> columns) {
  const size_t stride = runs_of(trace).stride;
  swirl::PartSource source;
  for (size_t i = 0; i < columns.size(); ++i) {
    if (i == 0 || columns[i] != columns[i - 1] + 1) {
      TraceView& range = source.emplace_back(trace);
      range.data += columns[i] * (trace.layout == Layout::kColumnMajor ? stride : 1);
      range.n_columns = 0;
      range.stride = stride;
    }
    ++source.back().n_columns;
  }
  return source;
}

}  // namespace

std::vector<uint32_t> fixed_log_rows(const AirState& air) {
  std::vector<uint32_t> log_rows;
  log_rows.reserve(air.definition.tables.size());
  for (const air::Table& table : air.definition.tables) {
    log_rows.push_back(table.fixed_groups.empty() ? 0 : fixed_log_rows(air, table));
  }
  return log_rows;
}

std::shared_ptr<const swirl::CommittedPart> commit_fixed(shard::Rank& rank, const AirState& air,
                                                         const air::Table& table,
                                                         const swirl::Params& params) {
  if (table.fixed_groups.empty()) return nullptr;
  swirl::PartSource source;
  for (const uint32_t group : table.fixed_groups) {
    const io::HostTable& values = air.fixed_group(group);
    source.push_back({.data = values.data(),
                      .n_rows = values.n_rows(),
                      .n_columns = values.n_columns(),
                      .known_canonical = true});
  }
  return swirl::commit_part(rank, params, source);
}

CommittedParts commit_fixed(shard::Rank& rank, const AirState& air, const swirl::Params& params) {
  CommittedParts parts;
  for (const air::Table& table : air.definition.tables) {
    parts.push_back(commit_fixed(rank, air, table, params));
  }
  return parts;
}

std::vector<swirl::Digest> roots_of(const CommittedParts& parts) {
  std::vector<swirl::Digest> roots;
  for (const auto& part : parts) roots.push_back(part ? swirl::root_of(*part) : swirl::Digest{});
  return roots;
}

swirl::PartSource common_source(const air::Table& table, const TraceView& trace) {
  if (table.cached.empty()) return {trace};
  return source_of(trace, swirl::common_columns(table));
}

CommittedParts commit_cached_groups(shard::Rank& rank, const swirl::Params& params,
                                    const air::Table& table, const TraceView& trace) {
  CommittedParts parts;
  for (const std::vector<uint32_t>& group : table.cached) {
    parts.push_back(swirl::commit_part(rank, params, source_of(trace, group)));
  }
  return parts;
}

}  // namespace gyre::detail
