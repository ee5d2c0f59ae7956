#include "gyre/shard/fri/merkle_tree.hpp"

#include <algorithm>

#include "gyre/base/parallel.hpp"
#include "gyre/math/hash.hpp"
#include "gyre/shard/blocks.hpp"

namespace gyre::shard {
namespace {

// A lean tier then keeps a sixteenth of a tree, and the host hashes sixteen rows for each query.
constexpr uint32_t kLogMostLeavesInGroup = 4;
// The CPU hashes a very tall tree in so many parts, which share the memory of the dropped levels.
constexpr uint32_t kLogParts = 6;

std::vector<ConstMatrixView> slices_of(std::span<const ConstMatrixView> matrices, Block slice) {
  return map_vector(matrices, [&](const ConstMatrixView& matrix) {
    return slice.lifted_from(matrix.log_rows).of(matrix);
  });
}

// Ops::hash_rows, a slice of the rows at a time.
void hash_rows(Rank& rank, RowHashing how, std::span<const ConstMatrixView> matrices,
               MatrixView out) {
  size_t n_columns = out.n_columns;
  for (const ConstMatrixView& matrix : matrices) n_columns += matrix.n_columns;
  rank.for_each_slice(n_columns, out.log_rows, [&](Block slice) {
    rank.ops().hash_rows(how, slices_of(matrices, slice), slice.of(out));
  });
}

}  // namespace

MerkleTree MerkleTree::of_rows(Rank& rank, Hash hash, std::vector<TableView> tables,
                               uint32_t log_leaves, const LeafPrefix* prefix) {
  MerkleTree tree;
  if (tables.empty()) {
    // As SimdBackend. Under Poseidon252 CpuBackend differs, and Stwo's verifier takes either.
    tree.root_ = traits_of(hash).form == DigestForm::kFelt252 ? Digest{} : hash_row(hash, {});
    return tree;
  }
  std::ranges::stable_sort(tables, {}, &TableView::log_rows);
  tree.hash_ = hash;
  tree.tables_ = std::move(tables);
  tree.log_leaves_ = log_leaves;
  tree.build(rank, prefix);
  return tree;
}

MerkleTree MerkleTree::of_quads(Rank& rank, Hash hash, TableView values) {
  MerkleTree tree;
  tree.hash_ = hash;
  tree.tables_ = {values};
  tree.log_rows_in_leaf_ = 2;
  tree.log_leaves_ = values.log_rows() - 2;
  tree.build(rank, nullptr);
  return tree;
}

uint32_t MerkleTree::log_distinct(uint32_t level) const {
  return level == 0 ? log_distinct_leaves_
                    : std::min(log_distinct_leaves_ - 1, log_leaves_ - level);
}

uint32_t MerkleTree::distinct_index(Node node) const {
  const uint32_t log_gap = log_leaves_ - node.level - log_distinct(node.level);
  return node.level == 0 ? lifted_row(node.index, log_gap) : node.index >> log_gap;
}

template <class Tree>
auto MerkleTree::own_nodes(Tree& tree, uint32_t level) {
  if (level < tree.first_heap_level_) return tree.repeating_[level - tree.first_kept_level_].view();
  return tree.heap_.view().block(tree.log_distinct(level) - tree.cut_.log_ranks, 1);
}

void MerkleTree::build(Rank& rank, const LeafPrefix* prefix) {
  cut_ = tables_.back().working_cut(rank);
  log_distinct_leaves_ = tables_.back().log_rows() - log_rows_in_leaf_;
  const uint32_t log_lifting = log_leaves_ - log_distinct_leaves_;
  const uint32_t log_least_block = rank.strategy().log_least_block;
  // On the CPU, fresh pages for the lowest levels take longer than their hashes.
  const bool has_parts = cut_.is_whole() && rank.ops().memory_kind() == Memory::kHost &&
                         log_rows_in_leaf_ == 0 && log_distinct_leaves_ > 3 * log_least_block + 1;
  // A short tree costs more to make again than to keep.
  if (has_parts || (cut_.log_passes != 0 && log_distinct_leaves_ > 2 * log_least_block)) {
    first_kept_level_ =
        log_lifting + std::min(kLogMostLeavesInGroup, log_distinct_leaves_ - cut_.log_blocks());
  }
  first_heap_level_ = std::max(first_kept_level_, log_lifting == 0 ? 0 : log_lifting + 1);
  for (uint32_t level = first_kept_level_; level < first_heap_level_; ++level) {
    repeating_.emplace_back(rank.ops().pool(), kDigestWords, log_distinct(level) - cut_.log_ranks);
  }
  heap_ =
      Matrix(rank.ops().pool(), kDigestWords, log_distinct(first_heap_level_) - cut_.log_ranks + 1);
  const LeafPrefix::Rest rest =
      prefix != nullptr ? prefix->rest_of(tables_) : LeafPrefix::Rest{{hash_}, tables_};
  const uint32_t log_parts = has_parts ? kLogParts : 0;
  for (uint32_t turn = 0; turn < cut_.n_turns(); ++turn) {
    for (uint32_t part = 0; part < 1U << log_parts; ++part) {
      hash_part(rank, turn, {.log_count = log_parts, .index = part}, rest);
    }
  }
  const std::vector<Digest> roots =
      rank.ops().hash_heap(hash_, heap_.view(), cut_.log_ranks == 0 ? 0 : cut_.log_bands);
  root_ = roots[0];
  if (cut_.log_ranks != 0) hash_top(rank, roots);
}

void MerkleTree::hash_part(Rank& rank, uint32_t turn, Block part, const LeafPrefix::Rest& rest) {
  Matrix dropped[2];
  const auto nodes_of = [&](uint32_t level) {
    const uint32_t log_nodes = log_distinct(level) - cut_.log_blocks();
    if (level >= first_kept_level_) return part.of(own_nodes(*this, level).block(log_nodes, turn));
    dropped[level % 2] = {};
    dropped[level % 2] = Matrix(rank.ops().pool(), kDigestWords, log_nodes - part.log_count);
    return dropped[level % 2].view();
  };
  MatrixView nodes = nodes_of(0);
  {
    BlockReader reader(rank, cut_, turn);
    const std::vector<ConstMatrixView> matrices =
        map_vector(rest.tables, [&](const TableView& table) { return reader.read(table); });
    if (log_rows_in_leaf_ == 0) {
      hash_rows(rank, rest.how, slices_of(matrices, part), nodes);
    } else {
      rank.ops().hash_quads(hash_, matrices[0], nodes);
    }
  }
  for (uint32_t level = 1; level <= first_heap_level_; ++level) {
    const ConstMatrixView children = std::exchange(nodes, nodes_of(level));
    rank.ops().hash_layer(hash_, children, nodes);
  }
}

void MerkleTree::hash_top(Rank& rank, std::span<const Digest> own_roots) {
  const size_t n_bands = own_roots.size();
  const size_t n_pages = n_bands * rank.n_ranks();
  const std::vector<uint32_t> words = rank.all_gather(words_of(own_roots));
  top_.resize(2 * n_pages);
  for (size_t i = 0; i < n_pages; ++i) {
    std::copy_n(&words[i * kDigestWords], kDigestWords,
                top_[n_pages + i % n_bands * rank.n_ranks() + i / n_bands].begin());
  }
  for (size_t i = n_pages - 1; i > 0; --i) top_[i] = hash_pair(hash_, top_[2 * i], top_[2 * i + 1]);
  root_ = top_[1];
}

Openings::Ticket MerkleTree::request_group(Openings& openings, uint32_t group) const {
  const uint32_t log_rows = tables_.back().log_rows();
  const uint32_t log_group = log_rows - log_distinct(first_kept_level_);
  Openings::Ticket ticket = openings.new_ticket();
  for (uint32_t row = group << log_group; row < (group + 1) << log_group; ++row) {
    for (const TableView& table : tables_) {
      openings.request(ticket, table, lifted_row(StoredRow{row}, log_rows - table.log_rows()));
    }
  }
  return ticket;
}

// Returns the group's digests at each level that was dropped.
std::vector<std::vector<Digest>> MerkleTree::hash_group(std::span<const M31> rows) const {
  const size_t leaf_size = rows.size() >> (log_distinct_leaves_ - log_distinct(first_kept_level_));
  std::vector<std::vector<Digest>> levels(first_kept_level_);
  for (size_t first = 0; first < rows.size(); first += leaf_size) {
    levels[0].push_back(hash_row(hash_, rows.subspan(first, leaf_size)));
  }
  for (uint32_t level = 1; level < levels.size(); ++level) {
    const std::vector<Digest>& children = levels[level - 1];
    const size_t step = log_distinct(level) == log_distinct(level - 1) ? 1 : 2;
    for (size_t i = 0; i < children.size(); i += step) {
      levels[level].push_back(hash_pair(hash_, children[i], children[i + step - 1]));
    }
  }
  return levels;
}

Openings::Ticket MerkleTree::request_nodes(Openings& openings, std::span<const Node> nodes) const {
  const auto group_of = [this](Node node) {
    return node.index >> (first_kept_level_ - node.level);
  };
  std::map<uint32_t, Openings::Ticket> groups;
  for (const Node node : nodes) {
    if (node.level < first_kept_level_ && !groups.contains(group_of(node))) {
      groups[group_of(node)] = request_group(openings, group_of(node));
    }
  }

  Openings::Ticket ticket = openings.new_ticket();
  std::vector<std::pair<Node, size_t>> on_host;
  const uint32_t log_pages = cut_.log_bands + cut_.log_ranks;
  for (const Node node : nodes) {
    const uint32_t log_nodes = log_distinct(node.level);
    if (node.level < first_kept_level_ || (!top_.empty() && log_nodes < log_pages)) {
      on_host.emplace_back(node, openings.reserve(ticket, kDigestWords));
    } else {
      const Paging paging = top_.empty() ? Paging{} : Paging{cut_.log_ranks, log_nodes - log_pages};
      openings.request(ticket, ConstPages{own_nodes(*this, node.level), paging},
                       GlobalRow{distinct_index(node)});
    }
  }
  if (on_host.empty()) return ticket;

  openings.then([this, group_of, groups, on_host](Openings& fetched) {
    std::map<uint32_t, std::vector<std::vector<Digest>>> hashed;
    std::vector<std::pair<std::vector<std::vector<Digest>>*, Openings::Ticket>> tasks;
    tasks.reserve(groups.size());
    for (const auto& [group, rows] : groups) tasks.emplace_back(&hashed[group], rows);
    in_parallel(tasks.size(), [&](size_t i) {
      *tasks[i].first = hash_group(fetched.read<M31>(tasks[i].second));
    });
    for (const auto& [node, place] : on_host) {
      if (node.level >= first_kept_level_) {
        fetched.write(place, top_[(size_t{1} << log_distinct(node.level)) + node.index]);
      } else {
        const std::vector<Digest>& level = hashed[group_of(node)][node.level];
        fetched.write(place, level[distinct_index(node) % level.size()]);
      }
    }
  });
  return ticket;
}

Openings::Ticket MerkleTree::request_witness(Openings& openings,
                                             std::vector<uint32_t> leaves) const {
  std::vector<Node> siblings;
  std::vector<uint32_t> known = std::move(leaves);
  for (uint32_t level = 0; level < log_leaves_; ++level) {
    size_t n_parents = 0;
    for (size_t i = 0; i < known.size(); ++i) {
      if (i + 1 < known.size() && known[i + 1] == (known[i] ^ 1)) {
        ++i;
      } else {
        siblings.push_back({level, known[i] ^ 1});
      }
      known[n_parents++] = known[i] / 2;
    }
    known.resize(n_parents);
  }
  return request_nodes(openings, siblings);
}

}  // namespace gyre::shard
