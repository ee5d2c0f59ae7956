#include "gyre/shard/blocks.hpp"

#include <algorithm>
#include <array>

#include "gyre/math/sampling.hpp"
#include "gyre/shard/pipeline.hpp"
#include "gyre/shard/sumcheck/vectors.hpp"

namespace gyre::shard {
namespace {

std::vector<Block> in_storage(TableView table, std::span<const Block> blocks) {
  return map_vector(blocks, [&](Block block) { return table.part.part(block); });
}

bool are_held(const Storage& storage, std::span<const Block> blocks) {
  const Paging paging = storage.paging();
  const uint32_t log_block = storage.log_rows - blocks[0].log_count;
  for (uint32_t rank = 0; paging.is_split() && rank < blocks.size(); ++rank) {
    if (log_block > paging.log_page) return false;
    if (paging.rank_of(GlobalRow{size_t{blocks[rank].index} << log_block}) != rank) return false;
  }
  return true;
}

// `in` has the coefficients of the polynomials that agree with these on the block. It may be `out`.
void transform_block(Rank& rank, const Polynomials& polynomials, ConstMatrixView in, Block block,
                     MatrixView out) {
  Matrix mapped;
  if (!polynomials.chunk_matrix.empty()) {
    mapped = Matrix(rank.ops().pool(), in.n_columns, in.log_rows);
    map_each_chunk(rank, polynomials.chunk_matrix, in, mapped.view());
    in = mapped.view();
  }
  rank.ops().transform({.in = in,
                        .evaluates = true,
                        .out = out,
                        .field = polynomials.field,
                        .out_node = block.node()});
}

// Each rank folds its pages of the coefficients for every rank's block, and hands them over.
void evaluate_across_ranks(Rank& rank, const Polynomials& polynomials,
                           std::span<const BlockTarget> targets) {
  const auto [own, paging] = pages_of(polynomials.coefficients.as_table());
  const uint32_t log_rows = targets[0].out.log_rows;
  const size_t batch =
      columns_in_leg(rank, own.n_columns, log_rows, columns_in_batch(rank, log_rows + 1));
  const size_t n_batches = divide_up(own.n_columns, batch);
  const auto columns_of = [&](auto matrix, size_t leg) {
    const size_t first = leg % n_batches * batch;
    return matrix.columns(first, std::min(batch, matrix.n_columns - first));
  };
  const auto fold = [&](size_t leg) {
    const ConstMatrixView in = columns_of(own, leg);
    Matrix folded(rank.ops().pool(), in.n_columns, log_rows);
    rank.ops().mix_blocks({polynomials.field, log_rows - rank.log_ranks(), in,
                           folding_matrix(polynomials.field, targets[leg / n_batches].blocks,
                                          polynomials.coefficients.log_rows() - log_rows),
                           folded.view()});
    return folded;
  };
  const auto send = [&](size_t leg, const Matrix& folded, const Group::Overlap& overlap) {
    gather(rank, {folded.view(), paging},
           pieces_of(blocks_in_turn(rank, {0, rank.log_ranks()}, 0), folded.view().n_columns),
           columns_of(targets[leg / n_batches].out, leg), overlap);
  };
  run_pipeline(rank, targets.size() * n_batches, true, fold, send, [&](size_t leg) {
    const auto& [blocks, out] = targets[leg / n_batches];
    transform_block(rank, polynomials, columns_of(out, leg), blocks[rank.index()],
                    columns_of(out, leg));
  });
}

// NOLINTBEGIN(misc-no-recursion): coefficients are never themselves recomputed.
void evaluate_alone(Rank& rank, const Polynomials& polynomials, Block own, MatrixView out) {
  const uint32_t log_size = polynomials.coefficients.log_rows();
  const Rows whole = fetch_whole(rank, polynomials.coefficients.as_table());
  if (out.log_rows >= log_size) return transform_block(rank, polynomials, whole.view, own, out);
  rank.ops().mix_blocks({polynomials.field, out.log_rows, whole.view,
                         folding_matrix(polynomials.field, {&own, 1}, log_size - out.log_rows),
                         out});
  transform_block(rank, polynomials, out, own, out);
}

// What a butterfly multiplies the upper half of the coefficients by, on its way to this node.
M31 circle_factor(uint32_t node) {
  const M31 twiddle = block_twiddle(node / 2);
  return node % 2 == 0 ? twiddle : -twiddle;
}

BabyBear subgroup_factor(uint32_t node) {
  const BabyBear twiddle = subgroup_twiddle((node - (1U << floor_log2(node))) / 2);
  return node % 2 == 0 ? twiddle : -twiddle;
}

// Entry k is `first` times the factors of the node's ancestors that k's bits pick.
template <class F, class Factor>
std::vector<F> products_above(uint32_t node, uint32_t n_layers, F first, Factor factor_of) {
  std::vector<F> products{first};
  for (uint32_t layer = 0; layer < n_layers; ++layer) {
    const F factor = factor_of(node >> layer);
    for (size_t k = 0; k >> layer == 0; ++k) products.push_back(products[k] * factor);
  }
  return products;
}

}  // namespace

void evaluate_blocks(Rank& rank, const Polynomials& polynomials,
                     std::span<const BlockTarget> targets) {
  const Remade remade(rank, std::array{polynomials.coefficients.as_table()});
  const Paging paging = polynomials.coefficients.as_table().storage->paging();
  const uint32_t log_rows = targets[0].out.log_rows;
  if (paging.is_split() && log_rows >= paging.log_cycle() &&
      log_rows <= polynomials.coefficients.log_rows()) {
    return evaluate_across_ranks(rank, polynomials, targets);
  }
  const size_t batch = columns_in_batch(rank, log_rows + 1);
  for (const auto& [blocks, out] : targets) {
    for (size_t first = 0; first < out.n_columns; first += batch) {
      rank.check_stop();
      const size_t count = std::min(batch, out.n_columns - first);
      evaluate_alone(rank, polynomials.columns(first, count), blocks[rank.index()],
                     out.columns(first, count));
    }
  }
}

bool is_at_hand(TableView table, std::span<const Block> blocks) {
  return !table.is_recomputed() && are_held(*table.storage, in_storage(table, blocks));
}

Rows fetch(Rank& rank, TableView table, std::span<const Block> blocks) {
  const Storage& storage = *table.storage;
  const std::vector<Block> stored = in_storage(table, blocks);
  const uint32_t log_block = storage.log_rows - stored[0].log_count;
  if (is_at_hand(table, blocks)) {
    const LocalRow first = storage.paging().to_local(
        rank.index(), GlobalRow{size_t{stored[rank.index()].index} << log_block});
    return {{},
            storage.local.columns(table.first_column, table.count)
                .block(log_block, first.index >> log_block)};
  }
  Rows rows{Matrix(rank.ops().pool(), table.count, log_block)};
  rows.view = rows.owned.view();
  if (const std::optional<Polynomials> polynomials = table.polynomials()) {
    evaluate_blocks(rank, *polynomials, std::array{BlockTarget{stored, rows.owned.view()}});
  } else {
    gather(rank, storage.pages().columns(table.first_column, table.count),
           pieces_of(stored, table.count), rows.owned.view());
  }
  return rows;
}

Rows fetch_whole(Rank& rank, TableView table) {
  return fetch(rank, table, std::vector<Block>(rank.n_ranks()));
}
// NOLINTEND(misc-no-recursion)

ConstPages pages_of(TableView table) {
  const auto [local, paging] = table.storage->pages().columns(table.first_column, table.count);
  return {table.part.of(local), paging};
}

std::vector<Block> blocks_in_turn(const Rank& rank, Cut cut, uint32_t turn) {
  std::vector<Block> blocks(rank.n_ranks());
  for (uint32_t i = 0; i < blocks.size(); ++i) blocks[i] = cut.block(i, turn);
  return blocks;
}

std::vector<Piece> pieces_of(std::span<const Block> blocks, size_t n_columns) {
  return map_vector(blocks, [&](Block block) { return Piece{0, n_columns, block}; });
}

void transform(Rank& rank, const Transform& job) {
  const size_t batch = std::max<size_t>(1, rank.slice_words() >> job.out.log_rows);
  rank.for_each_batch(job.out.n_columns, batch, [&](size_t first, size_t count) {
    Transform slice = job;
    slice.in = job.in.columns(first, count);
    slice.out = job.out.columns(first, count);
    rank.ops().transform(slice);
  });
}

size_t columns_in_batch(const Rank& rank, uint32_t log_rows) {
  return std::max<size_t>(1, rank.ops().batch_bytes() / sizeof(uint32_t) >> log_rows);
}

uint32_t BlockReader::log_rows_of(TableView table) const {
  return table.storage->log_rows - table.part.part(block().lifted_from(table.log_rows())).log_count;
}

std::vector<Block> BlockReader::blocks_of_storage(TableView table) const {
  return map_vector(
      blocks_, [&](Block block) { return table.part.part(block.lifted_from(table.log_rows())); });
}

ConstMatrixView BlockReader::read(TableView table) {
  const auto [entry, is_new] = fetched_.try_emplace({table.storage, table.part});
  if (is_new) {
    entry->second =
        fetch(rank_, {table.storage, 0, table.storage->n_columns}, blocks_of_storage(table));
  }
  return entry->second.view.columns(table.first_column, table.count);
}

std::vector<const uint32_t*> BlockReader::read_columns(std::span<const TableView> columns) {
  return map_vector(columns, [&](const TableView& column) { return read(column).data; });
}

// A block's even rows all come from one block, and its odd rows from another.
Matrix BlockReader::read_shifted(TableView table, int32_t steps) {
  const Storage& storage = *table.storage;
  const uint32_t log_rows = table.log_rows();
  const uint32_t log_block = log_rows - block().log_count;
  Matrix sources(rank_.ops().pool(), table.count, log_block);
  const bool is_gathered = !table.is_recomputed() && storage.paging().is_split() &&
                           log_block <= storage.paging().log_page;
  Transfers transfers(rank_);
  for (const uint32_t row : {0, 1}) {
    const uint32_t parity = (row + static_cast<uint32_t>(steps)) % 2;
    std::vector<Block> blocks = blocks_;
    for (Block& block : blocks) {
      const StoredRow own{(block.index << log_block) + row};
      block.index = shift_row(own, log_rows, steps).index >> log_block;
    }
    if (is_gathered) {
      std::vector<Piece> pieces = pieces_of(in_storage(table, blocks), table.count);
      for (Piece& piece : pieces) piece.parity = parity;
      transfers.add_gather(storage.pages().columns(table.first_column, table.count), pieces,
                           sources.view());
      continue;
    }
    const auto every_other = [&]<class Word>(MatrixViewOf<Word> rows) {
      return RegionOf<Word>{
          rows.data + parity, 1, {rows.n_rows() / 2, rows.n_columns}, {2, rows.stride}};
    };
    const Rows rows = fetch(rank_, table, blocks);
    rank_.ops().copy(std::array{RegionCopy{every_other(rows.view), every_other(sources.view())}});
  }
  if (is_gathered) transfers.exchange({});
  Matrix shifted(rank_.ops().pool(), table.count, log_block);
  rank_.ops().shift_rows(sources.view(), log_rows, block().index << log_block, steps,
                         shifted.view());
  return shifted;
}

std::vector<uint32_t> folding_matrix(Field field, std::span<const Block> blocks,
                                     uint32_t log_parts) {
  std::vector<uint32_t> matrix;
  const auto append = [&](const auto& row) {
    for (const auto entry : row) matrix.push_back(entry.value);
  };
  for (const Block block : blocks) {
    if (field == Field::kM31) {
      append(products_above(block.node(), log_parts, M31{1}, circle_factor));
    } else {
      append(products_above(block.node(), log_parts, BabyBear::one(), subgroup_factor));
    }
  }
  return matrix;
}

std::vector<uint32_t> unfolding_matrix(Domain domain, uint32_t log_blocks) {
  const uint32_t n_blocks = 1U << log_blocks;
  std::vector<uint32_t> matrix(size_t{n_blocks} * n_blocks);
  for (uint32_t block = 0; block < n_blocks; ++block) {
    const std::vector<M31> column =
        products_above(Block{log_blocks, block}.of(domain).node, log_blocks,
                       divide_by_power_of_two(M31{1}, log_blocks),
                       [](uint32_t node) { return inverse(circle_factor(node)); });
    for (size_t k = 0; k < n_blocks; ++k) matrix[k * n_blocks + block] = column[k].value;
  }
  return matrix;
}

QM31 weight_at(const CirclePoint<QM31>& point, Domain domain, Block block) {
  const BasisFactors basis = BasisFactors::at(point);
  const Domain own = block.of(domain);
  QM31 weight = to_qm31(divide_by_power_of_two(M31{1}, block.log_count));
  for (uint32_t layer = 0; layer < block.log_count; ++layer) {
    weight = weight + weight * basis.factors[own.log_size + layer] *
                          inverse(circle_factor(own.node >> layer));
  }
  return weight;
}

}  // namespace gyre::shard
