#include "gyre/shard/merkle_tree.hpp"

#include <algorithm>

#include "gyre/math/hash.hpp"

namespace gyre::shard {
namespace {

MatrixView lowest_level(Table& heap) {
  const MatrixView rows = heap.local_rows();
  return rows.block(rows.log_rows - 1, 1);
}

}  // namespace

MerkleTree MerkleTree::of_rows(Rank& rank, Hash hash, std::vector<TableView> tables,
                               uint32_t log_leaves) {
  MerkleTree tree;
  if (tables.empty()) {
    // As SimdBackend. Under Poseidon252 CpuBackend differs, and Stwo's verifier takes either.
    tree.root_ = hash == Hash::kPoseidon252 ? Digest{} : hash_row(hash, {});
    return tree;
  }
  std::ranges::stable_sort(tables, {}, &TableView::log_rows);
  std::vector<ConstMatrixView> matrices(tables.size());
  std::ranges::transform(tables, matrices.begin(), &TableView::local);
  const uint32_t log_rows = tables.back().log_rows();

  Ops& ops = rank.ops();
  tree.log_leaves_ = log_leaves;
  if (log_rows == log_leaves) {
    tree.heap_ = Table(rank, kDigestWords, log_rows + 1);
    ops.hash_rows(hash, matrices, lowest_level(tree.heap_));
  } else {
    std::vector<Table>& levels = tree.repeating_;
    ops.hash_rows(hash, matrices, levels.emplace_back(rank, kDigestWords, log_rows).local_rows());
    while (levels.size() <= log_leaves - log_rows) {
      const ConstMatrixView children = levels.back().view().local;
      ops.hash_layer(hash, children,
                     levels.emplace_back(rank, kDigestWords, log_rows - 1).local_rows());
    }
    tree.heap_ = Table(rank, kDigestWords, log_rows);
    ops.hash_layer(hash, levels.back().view().local, lowest_level(tree.heap_));
  }
  tree.root_ = ops.hash_heap(hash, tree.heap_.local_rows());
  return tree;
}

MerkleTree MerkleTree::of_quads(Rank& rank, Hash hash, TableView values) {
  MerkleTree tree;
  tree.log_leaves_ = values.log_rows() - 2;
  tree.heap_ = Table(rank, kDigestWords, tree.log_leaves_ + 1);
  rank.ops().hash_quads(hash, values.local, lowest_level(tree.heap_));
  tree.root_ = rank.ops().hash_heap(hash, tree.heap_.local_rows());
  return tree;
}

void MerkleTree::request_node(Openings& openings, Openings::Ticket& ticket, uint32_t level,
                              uint32_t index) const {
  if (level >= repeating_.size()) {
    openings.request(ticket, heap_.view(), (size_t{1} << (log_leaves_ - level)) + index);
    return;
  }
  const TableView nodes = repeating_[level].view();
  const uint32_t log_gap = log_leaves_ - level - nodes.log_rows();
  openings.request(ticket, nodes, level == 0 ? lifted_row(index, log_gap) : index >> log_gap);
}

Openings::Ticket MerkleTree::request_witness(Openings& openings,
                                             std::vector<uint32_t> leaves) const {
  Openings::Ticket ticket = openings.new_ticket();
  std::vector<uint32_t> known = std::move(leaves);
  for (uint32_t level = 0; level < log_leaves_; ++level) {
    size_t n_parents = 0;
    for (size_t i = 0; i < known.size(); ++i) {
      if (i + 1 < known.size() && known[i + 1] == (known[i] ^ 1)) {
        ++i;
      } else {
        request_node(openings, ticket, level, known[i] ^ 1);
      }
      known[n_parents++] = known[i] / 2;
    }
    known.resize(n_parents);
  }
  return ticket;
}

uint64_t grind(Rank& rank, const GrindJob& job) { return rank.ops().grind(job); }

}  // namespace gyre::shard
