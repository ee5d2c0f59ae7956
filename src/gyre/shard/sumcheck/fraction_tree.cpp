#include "gyre/shard/sumcheck/fraction_tree.hpp"

#include <algorithm>
#include <deque>

namespace gyre::shard {
namespace {

size_t n_planes_of(bool are_leaves) { return are_leaves ? 5 : 8; }

// Every rank takes the memory of the fullest.
FractionLayer layer_on_device(Rank& rank, uint32_t log_size, size_t size, Paging paging,
                              bool are_leaves, const Quartic& padding) {
  const size_t most = paging.n_held(0, size);
  FractionLayer layer{log_size, size, paging,
                      Planes(rank.pool_for(most), most, n_planes_of(are_leaves))};
  layer.view = {layer.planes.view().slice(0, paging.n_held(rank.index(), size)), are_leaves,
                padding};
  return layer;
}

size_t n_leaves_of(const PreparedTape& prepared, uint32_t log_rows) {
  const tape::Tape& tape = prepared.program->tape();
  return size_t{tape.n_outputs / tape.outputs_per_block} << log_rows;
}

size_t n_leaves_of(std::span<const TableLeaves> tables) {
  size_t count = 0;
  for (const TableLeaves& table : tables) {
    for (const PreparedTape& tape : table.tapes)
      count += n_leaves_of(tape, table.parts[0].log_rows());
  }
  return count;
}

ConstPages column_of(const TableLeaves& table, size_t index) {
  auto part = table.parts.begin();
  for (; index >= part->local.n_columns; ++part) index -= part->local.n_columns;
  return part->columns(index, 1);
}

FractionLayer parents_of(Rank& rank, const FractionLayer& children) {
  if (children.on_host.empty()) {
    FractionLayer parents = children.shrunk(rank, 1, (children.size + 1) / 2,
                                            children.view.padding * children.view.padding);
    rank.ops().add_fractions(children.view, parents.view.planes);
    return parents;
  }
  FractionLayer parents{children.log_size - 1};
  for (size_t i = 0; i < children.on_host.size(); i += 2) {
    parents.on_host.push_back(parent_of(children.on_host[i], children.on_host[i + 1]));
  }
  return parents;
}

// A small layer goes to the host, and one whose pages are used up to every rank.
void relocate(Rank& rank, FractionLayer& layer) {
  if (layer.log_size <= FractionLayer::kLogMostHostNodes) layer.move_to_host(rank);
  if (layer.paging.log_page <= FractionLayer::kLogLeastPage) layer.replicate(rank);
}

}  // namespace

FractionLayer FractionLayer::shrunk(Rank& rank, uint32_t log_factor, size_t new_size,
                                    const Quartic& padding) const {
  const Paging shorter =
      paging.is_split() ? Paging{paging.log_ranks, paging.log_page - log_factor} : Paging{};
  return layer_on_device(rank, log_size - log_factor, new_size, shorter, false, padding);
}

void FractionLayer::replicate(Rank& rank) {
  if (!paging.is_split()) return;
  FractionLayer whole = layer_on_device(rank, log_size, size, {}, view.are_leaves, view.padding);
  shard::replicate(rank, paging, view.planes, n_planes_of(view.are_leaves), whole.view.planes);
  *this = std::move(whole);
}

void FractionLayer::move_to_host(Rank& rank) {
  if (!on_host.empty()) return;
  replicate(rank);
  std::vector<WordRun> runs(n_planes_of(view.are_leaves));
  for (size_t k = 0; k < runs.size(); ++k) {
    runs[k] = {view.planes.plane(k), 1, static_cast<uint32_t>(size)};
  }
  std::vector<uint32_t> words = rank.ops().gather(runs);
  const FractionsView copy{{words.data(), size, size}, view.are_leaves, view.padding};
  for (size_t i = 0; i >> log_size == 0; ++i) on_host.push_back(copy.at(i));
  planes = {};
}

FractionTree::FractionTree(Rank& rank, Paging paging, std::vector<TableLeaves> tables,
                           uint32_t depth, const Quartic& padding)
    : rank_(rank),
      paging_(paging.for_rows(floor_log2(n_leaves_of(tables)))),
      tables_(std::move(tables)),
      depth_(depth),
      padding_(padding) {
  layers_.push_back(make_leaves());
  while (layers_.back().log_size > 1) {
    rank.check_stop();
    FractionLayer parents = parents_of(rank, layers_.back());
    if (rank.strategy().is_lean() && layers_.back().log_size == depth) layers_.clear();
    relocate(rank, layers_.emplace_back(std::move(parents)));
  }
}

FractionLayer FractionTree::take_layer() {
  if (layers_.empty()) return make_leaves();
  FractionLayer layer = std::move(layers_.back());
  layers_.pop_back();
  return layer;
}

// Tables that are too short to split come last. Every rank makes their leaves, and keeps its pages.
FractionLayer FractionTree::make_leaves() const {
  FractionLayer leaves =
      layer_on_device(rank_, depth_, n_leaves_of(tables_), paging_, true, padding_);
  const auto first_short = std::ranges::find_if(tables_, [&](const TableLeaves& table) {
    return table.parts[0].paging.is_split() != paging_.is_split();
  });
  run_tables({tables_.begin(), first_short}, leaves.view.planes);
  if (const size_t n_short = n_leaves_of({first_short, tables_.end()}); n_short != 0) {
    Planes all(rank_.pool_for(n_short), n_short, n_planes_of(true));
    run_tables({first_short, tables_.end()}, all.view());
    std::vector<RegionCopy> copies;
    add_own_share(copies, rank_, paging_, all.view(), GlobalRow{leaves.size - n_short},
                  n_planes_of(true), leaves.view.planes);
    rank_.ops().copy(copies);
  }
  relocate(rank_, leaves);
  return leaves;
}

void FractionTree::run_tables(std::span<const TableLeaves> tables, PlanesView out) const {
  std::vector<ConstPages> shifted;
  for (const TableLeaves& table : tables) {
    for (const PreparedTape& tape : table.tapes) {
      for (const tape::Input& input : tape.shifted)
        shifted.push_back(column_of(table, input.column));
    }
  }
  const std::vector<Matrix> copies = next_rows(rank_, shifted);

  auto copy = copies.begin();
  std::deque<std::vector<const uint32_t*>> columns;
  std::deque<std::vector<uint32_t>> uniforms;
  std::vector<ProgramRun> runs;
  uint32_t* next_leaf = out.data;
  // A leaf is five words, and its tape usually reads three or more.
  const size_t n_leaves_in_slice = rank_.slice_words() / 8;
  const uint32_t* first_waiting = next_leaf;
  for (const TableLeaves& table : tables) {
    std::vector<const uint32_t*>& plain = columns.emplace_back();
    for (const ConstPages& part : table.parts) {
      for (size_t i = 0; i < part.local.n_columns; ++i) plain.push_back(part.local.column(i));
    }
    const uint32_t log_rows = table.parts[0].local.log_rows;
    for (const PreparedTape& tape : table.tapes) {
      std::vector<const uint32_t*>& own =
          tape.shifted.empty()
              ? plain
              : columns.emplace_back(plain.begin(), plain.begin() + tape.n_columns);
      for (size_t i = 0; i < tape.shifted.size(); ++i) own.push_back(copy++->view().data);
      runs.push_back(
          {.program = tape.program.get(),
           .columns = own,
           .uniforms = uniforms.emplace_back(tape::bind(tape.program->tape(), table.parameters)),
           .n_rows = 1U << log_rows,
           .out = {next_leaf, out.stride, 5, log_rows}});
      next_leaf += n_leaves_of(tape, log_rows);
      if (static_cast<size_t>(next_leaf - first_waiting) < n_leaves_in_slice) continue;
      rank_.ops().run(std::exchange(runs, {}));
      rank_.check_stop();
      first_waiting = next_leaf;
    }
  }
  rank_.ops().run(runs);
}

}  // namespace gyre::shard
