#include "gyre/shard/fri/leaf_prefix.hpp"

#include <algorithm>

#include "gyre/math/hash.hpp"
#include "gyre/shard/blocks.hpp"

namespace gyre::shard {
namespace {

// The columns from `begin` up to `end`, of the tables side by side.
std::vector<TableView> columns_between(std::span<const TableView> tables, size_t begin,
                                       size_t end) {
  std::vector<TableView> found;
  size_t first = 0;
  for (const TableView& table : tables) {
    const size_t from = std::clamp(begin, first, first + table.n_columns()) - first;
    const size_t to = std::clamp(end, first, first + table.n_columns()) - first;
    if (from < to) found.push_back(table.columns(from, to - from));
    first += table.n_columns();
  }
  return found;
}

}  // namespace

// The last column waits for the tree, since the last block is hashed differently.
void LeafPrefix::absorb(Rank& rank, std::span<const TableView> tables, size_t n_arrived) {
  constexpr size_t kBlock = RowHashing::kBlockColumns;
  size_t n_known = 0;
  for (const TableView& table : tables) n_known += table.n_columns();
  const size_t end = std::min(n_arrived, n_known - 1) / kBlock * kBlock;
  if (end <= n_columns_) return;

  Rest rest = rest_before(tables, end);
  rest.how.is_last = false;
  const TableView tallest = rest.tables.back();
  const Cut cut = tallest.storage->cut;
  Table states = n_columns_ != 0 && last_.log_rows() == tallest.log_rows()
                     ? states_.share()
                     : Table(rank, n_state_words(hash_), tallest.log_rows(), cut);
  for (uint32_t turn = 0; turn < cut.n_turns(); ++turn) {
    BlockReader reader(rank, cut, turn);
    rank.ops().hash_rows(
        rest.how, map_vector(rest.tables, [&](TableView table) { return reader.read(table); }),
        states.own_block(turn));
  }
  n_columns_ = static_cast<uint32_t>(end);
  last_ = tallest.column(tallest.n_columns() - 1);
  states_ = std::move(states);
}

auto LeafPrefix::rest_of(std::span<const TableView> tables) const -> Rest {
  return rest_before(tables, SIZE_MAX);
}

auto LeafPrefix::rest_before(std::span<const TableView> tables, size_t end) const -> Rest {
  const auto is_last_hashed = [&](const TableView& column) {
    return column.storage == last_.storage && column.first_column == last_.first_column;
  };
  if (n_columns_ == 0 ||
      std::ranges::none_of(columns_between(tables, n_columns_ - 1, n_columns_), is_last_hashed)) {
    return {{hash_}, columns_between(tables, 0, end)};
  }
  Rest rest{{hash_, n_columns_}, columns_between(tables, n_columns_, end)};
  rest.tables.insert(rest.tables.begin(), states_.view());
  return rest;
}

}  // namespace gyre::shard
