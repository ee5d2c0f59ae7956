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
    FractionLayer parents = children.halved(rank, (children.size + 1) / 2,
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

// Σ eq(point, i) over the indices from `first` up.
Quartic weight_from(std::span<const Quartic> point, uint64_t first) {
  if (first >> point.size() != 0) return {};
  Quartic sum = Quartic::one();
  for (size_t bit = 0; bit < point.size(); ++bit) {
    const Quartic high = point[bit] * sum;
    sum = (first >> bit & 1) != 0 ? high : sum - high + point[bit];
  }
  return sum;
}

}  // namespace

FractionLayer FractionLayer::halved(Rank& rank, size_t new_size, const Quartic& padding) const {
  const Paging halves =
      paging.is_split() ? Paging{paging.log_ranks, paging.log_page - 1} : Paging{};
  return layer_on_device(rank, log_size - 1, new_size, halves, false, padding);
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

LayerSumcheck::LayerSumcheck(Rank& rank, FractionLayer children, std::span<const Quartic> point,
                             const Quartic& lambda)
    : rank_(rank), layer_(std::move(children)), point_(point), lambda_(Multiplier::from(lambda)) {
  if (!layer_.on_host.empty()) return;
  std::vector<Quartic> both(point.begin(), point.end());
  if (const Paging paging = layer_.paging; paging.is_split()) {
    own_point_ = own_point(rank, {paging.log_ranks, paging.log_page - 1}, point);
    n_shared_rounds_ = paging.log_page + 1 - FractionLayer::kLogLeastPage;
    both.insert(both.end(), own_point_.coordinates.begin(), own_point_.coordinates.end());
  }
  for (size_t round = 0; round + FractionLayer::kLogMostHostNodes <= layer_.log_size; ++round) {
    const bool is_shared = round < n_shared_rounds_;
    const size_t first = (is_shared ? point.size() : 0) + round + 1;
    const size_t n_variables = (is_shared ? both.size() : point.size()) - first;
    const size_t n_low = std::min<size_t>(n_variables, kLogLowGroups);
    weights_.request(first, n_low);
    weights_.request(first + n_low, n_variables - n_low);
  }
  weights_.fill(rank, eq_factors(both));
}

QuadraticEnds LayerSumcheck::next_round() {
  return layer_.on_host.empty() ? round_on_device() : round_on_host();
}

void LayerSumcheck::bind(const Quartic& challenge) {
  ++round_;
  challenge_ = Multiplier::from(challenge);
  if (round_ == n_shared_rounds_) layer_.replicate(rank_);
  if (layer_.log_size > FractionLayer::kLogMostHostNodes) return;
  layer_.move_to_host(rank_);
  bind_on_host(*challenge_);
}

QuadraticEnds LayerSumcheck::round_on_device() {
  rank_.check_stop();
  FractionRound round{.in = layer_.view,
                      .binds = challenge_.has_value(),
                      .lambda = lambda_,
                      .low = weights_[2 * round_],
                      .high = weights_[2 * round_ + 1]};
  FractionLayer bound;
  if (challenge_) {
    bound = layer_.halved(rank_, (layer_.size + 3) / 4 * 2, round.in.padding);
    round.challenge = *challenge_;
    round.out = bound.view.planes;
  }
  auto [constant, leading] = rank_.ops().sum_fraction_round(round);
  if (challenge_) layer_ = std::move(bound);

  const bool is_shared = round_ < n_shared_rounds_;
  const std::span<const Quartic> point = is_shared ? own_point_.coordinates : point_;
  // The groups that are all padding are constant.
  constant += round.in.padding * round.in.padding * lambda_ *
              weight_from(point.subspan(round_ + 1), round.n_groups());
  if (!is_shared) return {constant, leading};
  Quartic ends[] = {constant * own_point_.scale, leading * own_point_.scale};
  rank_.add_up(std::span<Quartic>(ends));
  return {ends[0], ends[1]};
}

QuadraticEnds LayerSumcheck::round_on_host() const {
  const std::vector<Fraction>& nodes = layer_.on_host;
  std::vector<QuadraticEnds> terms;
  terms.reserve(nodes.size() / 4);
  for (size_t i = 0; i < nodes.size(); i += 4) {
    const Fraction group[] = {nodes[i], nodes[i + 1], nodes[i + 2], nodes[i + 3]};
    terms.push_back(ends_of_group(group, lambda_));
  }
  for (size_t variable = round_ + 1, size = terms.size() / 2; size > 0; ++variable, size /= 2) {
    const Multiplier x = Multiplier::from(point_[variable]);
    for (size_t i = 0; i < size; ++i) {
      terms[i] = {line_at(terms[2 * i].constant, terms[2 * i + 1].constant, x),
                  line_at(terms[2 * i].leading, terms[2 * i + 1].leading, x)};
    }
  }
  return terms[0];
}

void LayerSumcheck::bind_on_host(const Multiplier& challenge) {
  std::vector<Fraction>& nodes = layer_.on_host;
  for (size_t i = 0; i < nodes.size() / 2; ++i) {
    const size_t zero = 2 * i - i % 2;
    nodes[i] = {line_at(nodes[zero].numerator, nodes[zero + 2].numerator, challenge),
                line_at(nodes[zero].denominator, nodes[zero + 2].denominator, challenge)};
  }
  nodes.resize(nodes.size() / 2);
  --layer_.log_size;
}

}  // namespace gyre::shard
