#include "gyre/shard/fri/leaf_prefix.hpp"

#include "gyre/math/hash.hpp"
#include "gyre/shard/blocks.hpp"

namespace gyre::shard {

// The last column waits for the tree, since the last block is hashed differently.
void LeafPrefix::absorb(Rank& rank, const Table& table, size_t n_arrived) {
  constexpr size_t kBlock = RowHashing::kBlockColumns;
  const TableView all = table.view();
  const size_t end = std::min<size_t>(n_arrived, all.n_columns() - 1) / kBlock * kBlock;
  if (end == n_columns_) return;
  std::vector<ConstMatrixView> matrices{pages_of(all.columns(n_columns_, end - n_columns_)).local};
  if (n_columns_ == 0) {
    states_ = Table(rank, n_state_words(hash_), all.log_rows(), table.cut());
  } else {
    matrices.insert(matrices.begin(), states_.pages().local);
  }
  rank.ops().hash_rows({hash_, n_columns_, false}, matrices, states_.pages().local);
  n_columns_ = static_cast<uint32_t>(end);
}

}  // namespace gyre::shard
