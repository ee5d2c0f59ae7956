#include "gyre/circle/prover/fixed_tree.hpp"

#include <algorithm>

#include "gyre/air/heights.hpp"
#include "gyre/shard/fri/imports.hpp"

namespace gyre::circle {
namespace {

void fill(std::span<uint32_t> column, const FixedSource& source, const FixedValues& fixed_values) {
  if (source.kind == FixedSource::Kind::kFile) {
    const std::span<const uint32_t> values = fixed_values(source.group).column(source.column);
    const auto start = static_cast<ptrdiff_t>(source.rotation & (values.size() - 1));
    std::ranges::rotate_copy(values, values.begin() + start, column.begin());
    return;
  }
  std::ranges::fill(column, 0);
  if (source.kind == FixedSource::Kind::kFirst) column.front() = 1;
  if (source.kind == FixedSource::Kind::kLast) column.back() = 1;
}

}  // namespace

void require_fixed_heights(const StarkLayout& layout, const FixedValues& fixed_values) {
  for (const Component& component : layout.components) {
    for (const uint32_t group : component.table->fixed_groups) {
      air::require_fixed_height(*component.table, component.log_rows,
                                layout.air->fixed_groups[group], fixed_values(group).n_rows());
    }
  }
}

FixedTree commit_fixed(shard::Rank& rank, const StarkLayout& layout,
                       const FixedValues& fixed_values) {
  require_fixed_heights(layout, fixed_values);
  FixedTree fixed;
  shard::TableList extensions;
  for (std::span sources = layout.fixed_sources; !sources.empty();) {
    const uint32_t log_rows = sources.front().log_rows;
    size_t count = 1;
    while (count < sources.size() && sources[count].log_rows == log_rows) ++count;
    io::HostTable host(size_t{1} << log_rows, count);
    for (size_t i = 0; rank.strategy().reads_traces && i < count; ++i) {
      fill(host.column(i), sources[i], fixed_values);
    }
    // Execution order is never borrowed, so `values` outlives `host`.
    const TraceView trace{.data = host.data(), .n_rows = host.n_rows(), .n_columns = count};
    auto [values, extension] =
        shard::import_and_extend(rank, {&trace, 1}, layout.settings.log_blowup);
    fixed.values.push_back(std::move(values));
    extensions.push_back(std::move(extension));
    sources = sources.subspan(count);
  }
  fixed.commitment = Commitment(rank, layout, std::move(extensions));
  return fixed;
}

}  // namespace gyre::circle
