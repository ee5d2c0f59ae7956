#include "gyre/shard/sumcheck/local_sumcheck.hpp"

#include <algorithm>
#include <bit>

namespace gyre::shard {
namespace {

size_t count_columns(std::span<const InputColumns> inputs) {
  size_t count = 0;
  for (const InputColumns& input : inputs) count += input.columns.local.n_columns;
  return count;
}

// Adds a map for each input. `map` is the first input's, but for its columns.
void add_maps(ChunkMaps& maps, std::span<const InputColumns> inputs, ChunkMap map) {
  for (const auto& [columns, is_next, form] : inputs) {
    map.in = columns.local;
    map.is_next = is_next;
    maps.add(map, form);
    map.out += columns.local.n_columns * map.column_stride;
  }
}

// Some chunks of one table, at the first round's points.
struct Tile {
  size_t table = 0;
  uint32_t first_total = 0;
  ChunkMap map{};
  size_t n_words = 0;
};

}  // namespace

LocalSumcheck::LocalSumcheck(Rank& rank, uint32_t log_chunk, std::vector<SummedTable> tables,
                             std::span<const Quartic> point)
    : rank_(rank), log_chunk_(log_chunk), tables_(std::move(tables)) {
  for (const SummedTable& table : tables_) {
    states_.push_back({count_columns(table.inputs),
                       count_columns(std::span(table.inputs).first(table.n_read_inputs))});
  }
  send_constants();
  fill_weights(point);
}

void LocalSumcheck::fill_weights(std::span<const Quartic> point) {
  row_weights_ = {};
  for (size_t round = 0; round <= point.size(); ++round) {
    row_weights_.request(round, round < round_ ? 0 : point.size() - round);
  }
  row_weights_.fill(rank_, eq_factors(point));
}

void LocalSumcheck::send_constants() {
  std::vector<Multiplier> weights;
  std::vector<uint32_t> uniforms;
  std::vector<std::pair<size_t, size_t>> starts;
  for (const SummedTable& table : tables_) {
    for (const Summand& summand : table.summands) {
      size_t first_weight = weights.size();
      for (const Quartic& weight : summand.weights) weights.push_back(Multiplier::from(weight));
      for (const std::unique_ptr<Program>& program : summand.programs) {
        starts.emplace_back(first_weight, uniforms.size());
        first_weight += program->tape().n_outputs;
        std::ranges::copy(tape::bind(program->tape(), table.parameters),
                          std::back_inserter(uniforms));
      }
    }
  }
  const size_t n_weight_words = words_of(weights).size();
  constants_ = Buffer<uint32_t>(rank_.ops().pool(), n_weight_words + uniforms.size());
  rank_.ops().write(words_of(weights), constants_.data());
  rank_.ops().write(uniforms, constants_.data() + n_weight_words);
  auto start = starts.begin();
  for (size_t i = 0; i < tables_.size(); ++i) {
    for (const Summand& summand : tables_[i].summands) {
      for (size_t k = 0; k < summand.programs.size(); ++k, ++start) {
        states_[i].sums.push_back(
            {constants_.data() + n_weight_words + start->second,
             reinterpret_cast<const Multiplier*>(constants_.data()) + start->first});
      }
    }
  }
}

uint32_t LocalSumcheck::add_sums(std::vector<ProgramSum>& sums, size_t table, RowSum rows,
                                 uint32_t Summand::*n_points) const {
  auto own = states_[table].sums.begin();
  for (const Summand& summand : tables_[table].summands) {
    rows.n_points = summand.*n_points;
    for (const std::unique_ptr<Program>& program : summand.programs) {
      rows.uniforms = own->uniforms;
      rows.output_weights = own++->output_weights;
      if (rows.n_points != 0) sums.push_back({program.get(), rows});
    }
    rows.first_total += rows.n_points;
  }
  return rows.first_total;
}

// Tall tables are cut into tiles, and short ones share a batch.
std::vector<Quartic> LocalSumcheck::first_round(std::span<const BabyBear> extension) {
  constexpr size_t kLeastChunks = 64;
  const size_t batch_words = rank_.ops().batch_bytes() / sizeof(uint32_t);
  std::vector<Tile> tiles;
  uint32_t n_totals = 0;
  size_t most_words = 0;
  size_t all_words = 0;
  for (size_t i = 0; i < tables_.size(); ++i) {
    Tile tile{i, n_totals};
    for (const Summand& summand : tables_[i].summands) {
      tile.map.n_outputs = std::max(tile.map.n_outputs, summand.n_first_points);
      n_totals += summand.n_first_points;
    }
    if (tile.map.n_outputs == 0) continue;
    const size_t n_chunks = size_t{1} << tables_[i].n_rounds;
    const size_t fitting = batch_words / (states_[i].n_read_inputs * tile.map.n_outputs + 1);
    const size_t step = std::min(n_chunks, std::bit_floor(std::max(fitting, kLeastChunks)));
    tile.map.log_chunks = floor_log2(step);
    tile.map.chunk_stride = 1;
    tile.map.output_stride = std::max<size_t>(step, 4);
    tile.map.column_stride = padded_stride(tile.map.n_outputs * tile.map.output_stride);
    tile.n_words = states_[i].n_read_inputs * tile.map.column_stride;
    most_words = std::max(most_words, tile.n_words);
    for (; tile.map.first_chunk < n_chunks; tile.map.first_chunk += step) {
      tiles.push_back(tile);
      all_words += tile.n_words;
    }
  }

  const Buffer<uint32_t> values(rank_.ops().pool(), std::clamp(batch_words, most_words, all_words));
  std::vector<Quartic> totals(n_totals);
  for (auto tile = tiles.begin(); tile != tiles.end();) {
    rank_.check_stop();
    const uint32_t first_total = tile->first_total;
    uint32_t n_own_totals = 0;
    ChunkMaps maps;
    std::vector<ProgramSum> sums;
    for (size_t used = 0; tile != tiles.end() && used + tile->n_words <= values.size(); ++tile) {
      ChunkMap& map = tile->map;
      map.out = values.data() + used;
      used += tile->n_words;
      const SummedTable& table = tables_[tile->table];
      add_maps(maps, std::span(table.inputs).first(table.n_read_inputs), map);
      n_own_totals = add_sums(
          sums, tile->table,
          {.inputs = map.out,
           .column_stride = map.column_stride,
           .step = map.output_stride,
           .row_weights = row_weights_[0].slice(map.first_chunk, size_t{1} << map.log_chunks),
           .first_total = tile->first_total - first_total},
          &Summand::n_first_points);
    }
    maps.run(rank_, log_chunk_, extension);
    const std::vector<Quartic> own = rank_.ops().sum_rows(RowForm::kAtPoints, sums, n_own_totals);
    for (size_t i = 0; i < own.size(); ++i) totals[first_total + i] += own[i];
  }
  return totals;
}

void LocalSumcheck::bind_chunks(std::span<const Quartic> weights) {
  size_t size = 0;
  for (size_t i = 0; i < tables_.size(); ++i) size += states_[i].n_inputs << tables_[i].n_rounds;
  bound_[0] = make_vector(rank_, size);
  bound_[1] = make_vector(rank_, size / 2);

  std::vector<BabyBear> matrix;
  for (size_t k = 0; k < 4; ++k) {
    for (const Quartic& weight : weights) matrix.push_back(weight[k]);
  }
  ChunkMaps maps;
  size_t first = 0;
  for (size_t i = 0; i < tables_.size(); ++i) {
    const uint32_t log_chunks = tables_[i].n_rounds;
    const PlanesView out = bound_[0].view().slice(first, states_[i].n_inputs << log_chunks);
    add_maps(maps, tables_[i].inputs,
             {.log_chunks = log_chunks,
              .n_outputs = 4,
              .out = out.data,
              .column_stride = size_t{1} << log_chunks,
              .output_stride = out.stride,
              .chunk_stride = 1});
    states_[i].bound = out;
    first += out.size;
  }
  maps.run(rank_, log_chunk_, matrix);
}

std::vector<Quartic> LocalSumcheck::next_round() {
  rank_.check_stop();
  std::vector<ProgramSum> sums;
  uint32_t n_totals = 0;
  for (size_t i = 0; i < tables_.size() && tables_[i].n_rounds > round_; ++i) {
    const size_t n_rows = size_t{1} << (tables_[i].n_rounds - round_);
    n_totals = add_sums(sums, i,
                        {.inputs = states_[i].bound.data,
                         .column_stride = n_rows,
                         .step = states_[i].bound.stride,
                         .row_weights = row_weights_[round_ + 1].slice(0, n_rows / 2),
                         .first_total = n_totals},
                        &Summand::n_later_points);
  }
  if (sums.empty()) return std::vector<Quartic>(n_totals);
  return rank_.ops().sum_rows(RowForm::kOnLines, sums, n_totals);
}

// Heights fall, so the tables with rows left are one vector whose pairs never straddle a column.
void LocalSumcheck::bind(const Quartic& challenge) {
  const PlanesView out = bound_[(round_ + 1) % 2].view();
  size_t size = 0;
  for (size_t i = 0; i < tables_.size() && tables_[i].n_rounds > round_; ++i) {
    states_[i].bound = out.slice(size, states_[i].bound.size / 2);
    size += states_[i].bound.size;
  }
  rank_.ops().bind_pairs(bound_[round_ % 2].view().slice(0, 2 * size),
                         {Quartic::one() - challenge, challenge}, out.slice(0, size));
  ++round_;
}

void LocalSumcheck::join_ranks(std::span<const Quartic> point) {
  size_t size = 0;
  for (const TableState& state : states_) size += state.bound.size * rank_.n_ranks();
  bound_[(round_ + 1) % 2] = make_vector(rank_, size / 2);
  Planes all = make_vector(rank_, size);
  replicate(rank_, {rank_.log_ranks(), 0}, bound_[round_ % 2].view(), 4, all.view());
  size_t first = 0;
  for (size_t i = 0; i < tables_.size(); ++i) {
    tables_[i].n_rounds += rank_.log_ranks();
    states_[i].bound = all.view().slice(first, states_[i].bound.size * rank_.n_ranks());
    first += states_[i].bound.size;
  }
  bound_[round_ % 2] = std::move(all);
  fill_weights(point);
}

std::vector<Quartic> LocalSumcheck::inputs_at_point() {
  const std::vector<ConstPlanesView> values =
      map_vector(states_, [](const TableState& state) { return state.bound; });
  return download(rank_, values);
}

}  // namespace gyre::shard
