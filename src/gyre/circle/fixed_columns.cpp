#include "gyre/circle/fixed_columns.hpp"

#include <algorithm>

#include "gyre/air/heights.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/protocol/proof_system.hpp"

namespace gyre::circle {

void require_fixed_heights(const StarkLayout& layout, const FixedValues& fixed_values) {
  for (const Component& component : layout.components) {
    for (const uint32_t group : component.table->fixed_groups) {
      air::require_fixed_height(*component.table, component.log_rows,
                                layout.air->fixed_groups[group], fixed_values(group).n_rows());
    }
  }
}

void require_affordable(const StarkLayout& layout) {
  const bool is_slow = traits_of(layout.settings.hash).is_slow;
  const uint32_t log_factor = is_slow ? 3 : 5;
  for (const Component& component : layout.components) {
    const air::Table& table = *component.table;
    if (!component.has_fixed_columns) continue;
    const uint32_t log_bound = protocol::require_bounded_height(table, component.log_rows);
    const uint32_t log_extension = component.log_rows + layout.settings.log_blowup;
    // The leaves, their parents, and half as many again for each level of lifting.
    const uint64_t n_hashes = uint64_t{4 + layout.log_leaves() - log_extension}
                              << (log_extension - 1);
    const uint32_t log_most = std::max(log_bound + log_factor, is_slow ? 18U : 25U);
    if (n_hashes > uint64_t{1} << log_most) {
      fail_input(
          "verifying needs a key (from `gyre key`): under the proof's settings the fixed columns "
          "of table {} take {} hashes, and the limit is 2^{}",
          quote(table.name), n_hashes, log_most);
    }
  }
  uint64_t n_cells = 0;
  for (const FixedSource& source : layout.fixed_sources) {
    n_cells += uint64_t{1} << source.log_rows;
  }
  protocol::require_bounded_total(
      n_cells << layout.settings.log_blowup,
      std::max(n_cells << log_factor, uint64_t{1} << (is_slow ? 22 : 28)));
}

void fill_fixed_column(std::span<uint32_t> column, const FixedSource& source,
                       const FixedValues& fixed_values) {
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

}  // namespace gyre::circle
