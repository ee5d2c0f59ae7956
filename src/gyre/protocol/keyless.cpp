#include "gyre/protocol/keyless.hpp"

#include <algorithm>

#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"

namespace gyre::detail {
namespace {

// Returns the log of the rows that the AIR allows the table, or of a default where it does not say.
uint32_t require_bounded_height(const air::Table& table, uint32_t log_rows) {
  constexpr uint32_t kLogDefaultRows = 20;
  const uint32_t log_bound = table.log_rows.value_or(table.log_max_rows.value_or(kLogDefaultRows));
  if (log_rows > log_bound) {
    fail_input(
        "verifying needs a key (from `gyre key`), or `rows` or `max_rows` in the AIR: table {} has "
        "2^{} rows, and without those fixed columns are committed to up to 2^{}",
        quote(table.name), log_rows, log_bound);
  }
  return log_bound;
}

// A bound for each table would leave out its width, and the number of tables.
void require_bounded_total(uint64_t n_encoded_cells, uint64_t most) {
  if (n_encoded_cells > most) {
    fail_input(
        "verifying needs a key (from `gyre key`): under the proof's settings all the fixed columns "
        "are encoded into {} cells, and the limit is {}",
        n_encoded_cells, most);
  }
}

}  // namespace

void require_affordable(const circle::StarkLayout& layout) {
  const bool is_slow = layout.settings.hash == Hash::kPoseidon252;
  const uint32_t log_factor = is_slow ? 3 : 5;
  for (const circle::Component& component : layout.components) {
    const air::Table& table = *component.table;
    if (!component.has_fixed_columns) continue;
    const uint32_t log_bound = require_bounded_height(table, component.log_rows);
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
  for (const circle::FixedSource& source : layout.fixed_sources) {
    n_cells += uint64_t{1} << source.log_rows;
  }
  require_bounded_total(n_cells << layout.settings.log_blowup,
                        std::max(n_cells << log_factor, uint64_t{1} << (is_slow ? 22 : 28)));
}

void require_affordable(const air::Definition& air, const swirl::Key& key) {
  const uint32_t log_codeword_size = key.params.log_codeword_size(0);
  uint64_t n_cells = 0;
  uint64_t n_stacked_columns = 0;
  for (size_t i = 0; i < key.tables.size(); ++i) {
    const air::Table& table = air.tables[i];
    const std::optional<swirl::Preprocessed>& fixed = key.tables[i].preprocessed;
    if (!fixed) continue;
    const uint32_t log_most = std::max(require_bounded_height(table, fixed->log_rows) + 5, 25U);
    if (log_codeword_size > log_most) {
      fail_input(
          "verifying needs a key (from `gyre key`): under the proof's settings the fixed columns "
          "of table {} have a codeword of 2^{} rows, and the limit is 2^{}",
          quote(table.name), log_codeword_size, log_most);
    }
    n_cells += uint64_t{table.fixed_columns.size()} << fixed->log_rows;
    n_stacked_columns += fixed->stacked_width;
  }
  require_bounded_total(n_stacked_columns << log_codeword_size,
                        std::max(n_cells << 5, uint64_t{1} << 28));
}

}  // namespace gyre::detail
