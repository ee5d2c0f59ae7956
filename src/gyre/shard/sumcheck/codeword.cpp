#include "gyre/shard/sumcheck/codeword.hpp"

#include <algorithm>

#include "gyre/shard/blocks.hpp"
#include "gyre/shard/transforms.hpp"

namespace gyre::shard {
namespace {

// A block must hold whole chunks, and so many leaves that they can be dealt out to the ranks again.
Cut cut_of_codeword(const Rank& rank, uint32_t log_size, uint32_t log_fold, uint32_t log_chunk) {
  return rank.cut_for(log_size, std::max(log_chunk, log_fold + rank.log_ranks() + 2));
}

Table evaluate_now(Rank& rank, const Polynomials& polynomials, uint32_t log_size, Cut cut) {
  Table values(rank, polynomials.coefficients.n_columns(), log_size, cut);
  evaluate_into(rank, polynomials, values, 0);
  return values;
}

// Mapping the chunks also brings each column's stretches together.
Table encode_stretches(Rank& rank, const StackedMatrix& columns,
                       std::span<const BabyBear> chunk_matrix, uint32_t log_size, Arena* scratch) {
  const uint32_t log_chunk = floor_log2(chunk_matrix.size()) / 2;
  const uint32_t log_rows = columns.log_rows();
  Table values(rank, columns.n_columns(), log_size, {});
  const size_t batch = columns_in_batch(rank, log_size + 1);
  rank.for_each_batch(columns.n_columns(), batch, [&](size_t first, size_t count) {
    const Buffer<uint32_t> message(
        pool_with_room(scratch, sizeof(uint32_t) * count << log_rows, rank.ops().pool()),
        count << log_rows);
    ChunkMaps maps;
    uint32_t* next = message.data();
    columns.for_each_stretch(first, count, [&](ConstMatrixView cells, WordForm form) {
      maps.add(map_in_order(log_chunk, cells, {next, cells.n_rows()}), form);
      next += cells.n_columns * cells.n_rows();
    });
    maps.run(rank, log_chunk, chunk_matrix);
    rank.ops().transform(
        {.in = {message.data(), size_t{1} << log_rows, static_cast<uint32_t>(count), log_rows},
         .evaluates = true,
         .out = values.pages().local.columns(first, count),
         .field = Field::kBabyBear});
  });
  return values;
}

// Each leaf is the root of a small tree over the digests of its rows.
void hash_block(Rank& rank, ConstMatrixView rows, MatrixView leaves, Arena* scratch) {
  const uint32_t log_fold = rows.log_rows - leaves.log_rows;
  const size_t n_words = log_fold == 0 ? 0 : kDigestWords;
  const size_t bytes = sizeof(uint32_t) * n_words * padded_stride(rows.n_rows());
  Matrix digests(pool_with_room(scratch, bytes, rank.ops().pool()), n_words, rows.log_rows);
  const auto layer = [&](uint32_t log_nodes) {
    return log_nodes == leaves.log_rows ? leaves : digests.view().block(log_nodes, 0);
  };
  rank.ops().hash_codeword(rows, log_fold, layer(rows.log_rows));
  for (uint32_t log_nodes = rows.log_rows; log_nodes > leaves.log_rows; --log_nodes) {
    rank.ops().hash_halves(layer(log_nodes), layer(log_nodes - 1));
  }
}

}  // namespace

Table Codeword::encode(Rank& rank, ConstMatrixView columns, uint32_t log_size, uint32_t log_fold) {
  const Coefficients coefficients(Table(ConstPages{columns}));
  return evaluate_now(rank, {coefficients.view(), Field::kBabyBear}, log_size,
                      cut_of_codeword(rank, log_size, log_fold, 0));
}

Table Codeword::encode(Rank& rank, const StackedMatrix& columns,
                       std::span<const BabyBear> chunk_matrix, uint32_t log_size, uint32_t log_fold,
                       Arena* scratch) {
  if (columns.borrows()) return encode_stretches(rank, columns, chunk_matrix, log_size, scratch);
  Polynomials polynomials{CoefficientsView(columns.view()),
                          Field::kBabyBear,
                          {chunk_matrix.begin(), chunk_matrix.end()}};
  const Cut cut = cut_of_codeword(rank, log_size, log_fold, floor_log2(chunk_matrix.size()) / 2);
  if (rank.recomputes(cut)) return {std::move(polynomials), log_size, cut};
  return evaluate_now(rank, polynomials, log_size, cut);
}

Codeword::Codeword(Rank& rank, Table encoded, uint32_t log_fold,
                   const std::function<void()>& meanwhile, Arena* scratch)
    : values_(std::move(encoded)), log_fold_(log_fold) {
  const uint32_t log_leaves = values_.view().log_rows() - log_fold;
  const uint32_t log_lowest = log_leaves - values_.cut().log_ranks;
  heap_ = Matrix(rank.ops().pool(), kDigestWords, log_lowest + 1);
  const MatrixView heap = heap_.view();
  if (log_lowest == log_leaves) {
    hash_leaves(rank, heap.block(log_leaves, 1), scratch);
  } else {
    hash_shared_layers(rank, log_leaves);
  }
  uint32_t log_nodes = log_lowest;
  for (; log_nodes > Ops::kLogMostCrownLeaves; --log_nodes) {
    rank.check_stop();
    rank.ops().hash_halves(heap.block(log_nodes, 1), heap.block(log_nodes - 1, 1));
  }
  rank.ops().hash_crown(heap.block(log_nodes + 1, 0));
  if (meanwhile) meanwhile();
  const std::vector<uint32_t> words =
      rank.ops().gather(std::array{WordRun{heap.data + 1, heap.stride, kDigestWords}});
  for (size_t i = 0; i < root_.size(); ++i) root_[i].value = words[i];
}

void Codeword::hash_leaves(Rank& rank, MatrixView leaves, Arena* scratch) const {
  for (uint32_t turn = 0; turn < values_.cut().n_turns(); ++turn) {
    BlockReader reader(rank, values_.cut(), turn);
    const ConstMatrixView rows = reader.read(values_.view());
    const MatrixView own = leaves.block(rows.log_rows - log_fold_, turn);
    rank.for_each_slice(rows.n_columns, rows.log_rows, [&](Block slice) {
      hash_block(rank, slice.of(rows), slice.of(own), scratch);
    });
  }
}

// A layer pairs the halves of the one below, which are different ranks' blocks. So the leaves are
// dealt out again, and each rank climbs until a layer is as small as one rank's share of them.
void Codeword::hash_shared_layers(Rank& rank, uint32_t log_leaves) {
  const uint32_t log_ranks = rank.log_ranks();
  const Paging paging{log_ranks, log_leaves - 2 * log_ranks};
  Matrix own(rank.ops().pool(), kDigestWords, log_leaves - log_ranks);
  hash_leaves(rank, own.view());
  shared_heap_ = Matrix(rank.ops().pool(), kDigestWords, log_leaves - log_ranks + 1);
  const auto layer = [&](uint32_t log_nodes) {
    return Pages{shared_heap_.view().block(log_nodes - log_ranks, 1), paging};
  };
  scatter(rank, own.view(), pieces_of(blocks_in_turn(rank, {0, log_ranks}, 0), kDigestWords),
          layer(log_leaves));
  for (uint32_t log_nodes = log_leaves; log_nodes > paging.log_cycle(); --log_nodes) {
    shared_layers_.push_back(layer(log_nodes));
    rank.ops().hash_halves(layer(log_nodes).local, layer(log_nodes - 1).local);
  }
  gather(rank, layer(paging.log_cycle()),
         pieces_of(std::vector<Block>(rank.n_ranks()), kDigestWords),
         heap_.view().block(paging.log_cycle(), 1));
}

Openings::Ticket Codeword::request_rows(Openings& openings, uint32_t leaf) const {
  Openings::Ticket ticket = openings.new_ticket();
  openings.request(ticket, values_.view(), StoredRow{reverse_bits(leaf, values_.view().log_rows())},
                   RowWalk::reversed_block(log_fold_));
  return ticket;
}

Openings::Ticket Codeword::request_path(Openings& openings, uint32_t leaf) const {
  Openings::Ticket ticket = openings.new_ticket();
  for (const ConstPages& layer : shared_layers_) {
    openings.request(ticket, layer, GlobalRow{reverse_bits(leaf ^ 1, layer.log_rows())});
    leaf /= 2;
  }
  const ConstMatrixView heap = heap_.view();
  const uint32_t log_lowest = heap.log_rows - 1;
  openings.request(ticket, ConstPages{heap}, GlobalRow{},
                   RowWalk::path_from((1U << log_lowest) + reverse_bits(leaf, log_lowest)));
  return ticket;
}

}  // namespace gyre::shard
