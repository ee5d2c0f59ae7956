#include "gyre/shard/sumcheck/fraction_tree.hpp"

#include <algorithm>
#include <deque>

namespace gyre::shard {
namespace {

using enum LayerForm;

size_t n_planes_of(LayerForm form) { return form == kNodes ? 8 : 5; }

Paging shortened(Paging paging, uint32_t log_factor) {
  return paging.is_split() ? Paging{paging.log_ranks, paging.log_page - log_factor} : Paging{};
}

bool is_for_host(const FractionLayer& layer) {
  return layer.log_size <= FractionLayer::kLogMostHostNodes;
}

bool has_used_up_pages(const FractionLayer& layer) {
  return layer.paging.is_split() && layer.paging.log_page <= FractionLayer::kLogLeastPage;
}

size_t bytes_of(size_t size, LayerForm form) {
  return sizeof(uint32_t) * n_planes_of(form) * padded_stride(size);
}

bool is_compact(Rank& rank, Paging paging, size_t n_leaves) {
  return paging.n_held(0, n_leaves) >= rank.ops().least_compact_leaves();
}

// Every rank takes the memory of the fullest.
FractionLayer layer_on_device(Rank& rank, Arena* arena, uint32_t log_size, size_t size,
                              Paging paging, LayerForm form, const Quartic& padding) {
  const size_t most = paging.n_held(0, size);
  MemoryPool& pool = pool_with_room(arena, bytes_of(most, form), rank.pool_for(most));
  FractionLayer layer{log_size, size, paging, Planes(pool, most, n_planes_of(form))};
  layer.arena = arena;
  layer.view = {layer.planes.view().slice(0, paging.n_held(rank.index(), size)), form, padding};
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

// The leaves of the tables from `first_short` on go to `short_out`. A GPU interprets short tables
// side by side, so all go in one call.
void run_tables(Rank& rank, std::span<const TableLeaves> tables, PlanesView out, size_t first_short,
                PlanesView short_out) {
  std::vector<ConstPages> shifted;
  for (const TableLeaves& table : tables) {
    for (const PreparedTape& tape : table.tapes) {
      for (const tape::Input& input : tape.shifted)
        shifted.push_back(column_of(table, input.column));
    }
  }
  const std::vector<Matrix> copies = next_rows(rank, shifted);

  auto copy = copies.begin();
  std::deque<std::vector<const uint32_t*>> columns;
  std::deque<std::vector<uint32_t>> uniforms;
  std::vector<ProgramRun> runs;
  uint32_t* next_leaf = out.data;
  // A leaf is five words, and its tape usually reads three or more.
  const size_t n_leaves_in_slice = rank.slice_words() / 8;
  size_t n_waiting = 0;
  for (const TableLeaves& table : tables) {
    if (&table == tables.data() + first_short) {
      out = short_out;
      next_leaf = out.data;
    }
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
      n_waiting += n_leaves_of(tape, log_rows);
      if (n_waiting < n_leaves_in_slice) continue;
      rank.ops().run(std::exchange(runs, {}));
      rank.check_stop();
      n_waiting = 0;
    }
  }
  rank.ops().run(runs);
}

// Tables that are too short to split come last. Every rank makes their leaves, and keeps its pages.
FractionLayer make_leaves(Rank& rank, Arena& arena, Paging paging,
                          std::span<const TableLeaves> tables, uint32_t depth,
                          const Quartic& padding) {
  FractionLayer leaves =
      layer_on_device(rank, &arena, depth, n_leaves_of(tables), paging, kLeaves, padding);
  leaves.is_compact = is_compact(rank, paging, leaves.size);
  const auto first_short = std::ranges::find_if(tables, [&](const TableLeaves& table) {
    return table.parts[0].paging.is_split() != paging.is_split();
  });
  const size_t n_short = n_leaves_of({first_short, tables.end()});
  Planes all =
      n_short == 0 ? Planes() : Planes(rank.pool_for(n_short), n_short, n_planes_of(kLeaves));
  run_tables(rank, tables, leaves.view.planes, first_short - tables.begin(), all.view());
  if (n_short != 0) {
    std::vector<RegionCopy> copies;
    add_own_share(copies, rank, paging, all.view(), GlobalRow{leaves.size - n_short},
                  n_planes_of(kLeaves), leaves.view.planes);
    rank.ops().copy(copies);
  }
  return leaves;
}

FractionLayer parents_of(Rank& rank, const FractionLayer& children) {
  if (children.on_host.empty()) {
    FractionLayer parents{children.log_size - 1, (children.size + 1) / 2,
                          shortened(children.paging, 1)};
    const LayerForm below = children.view.form;
    const bool may_borrow = below == kLeaves || (below == kParentsOfLeaves && children.is_compact);
    if (may_borrow && !is_for_host(parents) && !has_used_up_pages(parents)) {
      parents.view = children.view;
      parents.view.form = below == kLeaves ? kParentsOfLeaves : kGrandparentsOfLeaves;
      parents.arena = children.arena;
      parents.is_compact = children.is_compact;
      return parents;
    }
    const Quartic padding = children.view.padding_of_nodes();
    parents = children.shrunk(rank, 1, parents.size, padding * padding);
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
  if (is_for_host(layer)) layer.move_to_host(rank);
  if (has_used_up_pages(layer)) layer.replicate(rank);
}

}  // namespace

FractionLayer FractionLayer::shrunk(Rank& rank, uint32_t log_factor, size_t new_size,
                                    const Quartic& padding) const {
  return layer_on_device(rank, arena, log_size - log_factor, new_size,
                         shortened(paging, log_factor), kNodes, padding);
}

void FractionLayer::replicate(Rank& rank) {
  if (!paging.is_split()) return;
  FractionLayer whole = layer_on_device(rank, arena, log_size, size, {}, view.form, view.padding);
  shard::replicate(rank, paging, view.planes, n_planes_of(view.form), whole.view.planes);
  *this = std::move(whole);
}

void FractionLayer::move_to_host(Rank& rank) {
  if (!on_host.empty()) return;
  replicate(rank);
  std::vector<WordRun> runs(n_planes_of(view.form));
  for (size_t k = 0; k < runs.size(); ++k) {
    runs[k] = {view.planes.plane(k), 1, static_cast<uint32_t>(size)};
  }
  std::vector<uint32_t> words = rank.ops().gather(runs);
  const FractionsView copy{{words.data(), size, size}, view.form, view.padding};
  for (size_t i = 0; i >> log_size == 0; ++i) on_host.push_back(copy.at(i));
  planes = {};
}

// The layers above the leaves take as much as the leaves' first kept binding does, but for their
// padding.
std::unique_ptr<Arena> FractionTree::make_arena(Rank& rank, Paging paging, size_t n_leaves) {
  const uint32_t log_leaves = floor_log2(n_leaves);
  paging = paging.for_rows(log_leaves);
  const size_t n_own = paging.n_held(0, n_leaves);
  const size_t n_bound = n_own / (is_compact(rank, paging, n_leaves) ? 4 : 2);
  const size_t bytes = bytes_of(n_own, kLeaves) + bytes_of(n_bound, kNodes) +
                       log_leaves * (bytes_of(0, kNodes) + Arena::kAlignment);
  return std::make_unique<Arena>(rank.ops().pool(),
                                 rank.strategy().tier == MemoryTier::kSpilled ? 0 : bytes);
}

FractionTree::FractionTree(Rank& rank, Arena& arena, Paging paging,
                           std::span<const TableLeaves> tables, uint32_t depth,
                           const Quartic& padding) {
  paging = paging.for_rows(floor_log2(n_leaves_of(tables)));
  relocate(rank, layers_.emplace_back(make_leaves(rank, arena, paging, tables, depth, padding)));
  while (layers_.back().log_size > 1) {
    rank.check_stop();
    relocate(rank, layers_.emplace_back(parents_of(rank, layers_.back())));
  }
}

FractionLayer FractionTree::take_layer() {
  FractionLayer layer = std::move(layers_.back());
  layers_.pop_back();
  return layer;
}

}  // namespace gyre::shard
