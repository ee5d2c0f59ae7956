#include "gyre/circle/prover/commitment.hpp"

#include <algorithm>

#include "gyre/shard/blocks.hpp"
#include "gyre/shard/transforms.hpp"

namespace gyre::circle {
namespace {

// Unwanted columns between wanted ones come along, up to this size, to save a call.
constexpr size_t kMostSpareWords = size_t{1} << 18;

// How many of `wanted` to transform together. The first is in the table, which begins at `first`.
size_t length_of_run(std::span<const ColumnId> wanted, uint32_t first, shard::TableView table) {
  size_t count = 1;
  while (count < wanted.size() && wanted[count].tree == wanted[0].tree &&
         wanted[count].column < first + table.n_columns() &&
         wanted[count].column - wanted[count - 1].column <=
             1 + (kMostSpareWords >> table.log_rows())) {
    ++count;
  }
  return count;
}

std::optional<shard::Table> kept_values(const TreeColumns& kept, ColumnId first, size_t count) {
  if (kept.empty() || kept[first.tree]->columns().empty()) return std::nullopt;
  const shard::TableView column = column_of(kept, first);
  if (column.log_rows() == 0) return std::nullopt;
  return shard::Table(shard::pages_of(column.columns(0, count)));
}

}  // namespace

TraceValues::TraceValues(shard::Rank& rank, const TreeColumns& extensions,
                         std::vector<ColumnId> wanted, uint32_t log_blowup, const TreeColumns& kept)
    : trees_(extensions.size()) {
  std::ranges::sort(wanted);
  std::span<const ColumnId> rest = wanted;
  for (uint32_t tree = 0; tree < extensions.size(); ++tree) {
    shard::TableList& values = trees_[tree];
    uint32_t first = 0;
    for (const shard::TableView& table : extensions[tree]->views()) {
      const uint32_t log_rows = table.log_rows() - log_blowup;
      while (!rest.empty() && rest[0] < ColumnId{tree, first + table.n_columns()}) {
        const std::span run = rest.first(length_of_run(rest, first, table));
        const shard::TableView columns =
            table.columns(run[0].column - first, run.back().column - run[0].column + 1);
        values.push_back(shard::Table::without_rows(run[0].column - values.columns().size()));
        std::optional<shard::Table> known = kept_values(kept, run[0], columns.n_columns());
        values.push_back(known ? std::move(*known)
                               : shard::extend(rank, columns.block(log_rows, 0),
                                               determining_domain(log_rows, log_blowup), log_rows));
        rest = rest.subspan(run.size());
      }
      first += table.n_columns();
    }
  }
}

TreeColumns TraceValues::trees() const {
  return map_vector(trees_, [](const shard::TableList& tree) { return &tree; });
}

}  // namespace gyre::circle
