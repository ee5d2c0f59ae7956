#include "gyre/shard/fraction_tree.hpp"

#include <algorithm>

namespace gyre::shard {
namespace {

constexpr uint32_t kLogMostHostNodes = 8;

void move_to_host(Rank& rank, FractionLayer& layer) {
  const FractionsView& view = layer.view;
  std::vector<WordRun> runs;
  const size_t n_planes = view.are_leaves ? 5 : 8;
  runs.reserve(n_planes);
  for (size_t k = 0; k < n_planes; ++k) {
    runs.push_back({view.planes.plane(k), 1, static_cast<uint32_t>(view.planes.size)});
  }
  std::vector<uint32_t> words = rank.ops().gather(runs);
  const FractionsView copy{
      {words.data(), view.planes.size, view.planes.size}, view.are_leaves, view.padding};
  for (size_t i = 0; i >> layer.log_size == 0; ++i) layer.on_host.push_back(copy.at(i));
  layer.planes = {};
}

FractionLayer layer_on_device(Rank& rank, uint32_t log_size, size_t size, bool are_leaves,
                              const Quartic& padding) {
  FractionLayer layer{log_size, Planes(rank.ops().pool(), size, are_leaves ? 5 : 8)};
  layer.view = {layer.planes.view(), are_leaves, padding};
  return layer;
}

void fill_leaves(Rank& rank, std::span<const LeafRun> runs, PlanesView leaves) {
  std::vector<std::vector<uint32_t>> uniforms;
  std::vector<ProgramRun> program_runs;
  for (const LeafRun& run : runs) {
    program_runs.push_back(
        {.program = run.program,
         .columns = run.columns,
         .uniforms = uniforms.emplace_back(tape::bind(run.program->tape(), run.parameters)),
         .n_rows = 1U << run.log_rows,
         .out = {leaves.data + run.first_leaf, leaves.stride, 5, run.log_rows}});
  }
  rank.ops().run(program_runs);
}

FractionLayer parents_of(Rank& rank, const FractionLayer& children) {
  if (children.on_host.empty()) {
    FractionLayer parents =
        layer_on_device(rank, children.log_size - 1, (children.view.planes.size + 1) / 2, false,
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

std::vector<FractionLayer> build_fraction_tree(Rank& rank, std::span<const LeafRun> runs,
                                               uint64_t n_leaves, uint32_t depth,
                                               const Quartic& padding) {
  std::vector<FractionLayer> layers;
  layers.push_back(layer_on_device(rank, depth, n_leaves, true, padding));
  fill_leaves(rank, runs, layers.back().view.planes);
  for (;; layers.push_back(parents_of(rank, layers.back()))) {
    FractionLayer& last = layers.back();
    if (last.on_host.empty() && last.log_size <= kLogMostHostNodes) move_to_host(rank, last);
    if (last.log_size == 1) break;
  }
  std::ranges::reverse(layers);
  return layers;
}

LayerSumcheck::LayerSumcheck(Rank& rank, FractionLayer children, std::span<const Quartic> point,
                             const Quartic& lambda)
    : rank_(rank), layer_(std::move(children)), point_(point), lambda_(Multiplier::from(lambda)) {
  if (!layer_.on_host.empty()) return;
  for (size_t round = 0; round + kLogMostHostNodes <= layer_.log_size; ++round) {
    const size_t n_variables = point.size() - round - 1;
    const size_t n_low = std::min<size_t>(n_variables, kLogLowGroups);
    weights_.request(round + 1, n_low);
    weights_.request(round + 1 + n_low, n_variables - n_low);
  }
  weights_.fill(rank, eq_factors(point));
}

QuadraticEnds LayerSumcheck::next_round() {
  return layer_.on_host.empty() ? round_on_device() : round_on_host();
}

void LayerSumcheck::bind(const Quartic& challenge) {
  ++round_;
  challenge_ = Multiplier::from(challenge);
  if (layer_.log_size > kLogMostHostNodes) return;
  if (layer_.on_host.empty()) move_to_host(rank_, layer_);
  bind_on_host(*challenge_);
}

QuadraticEnds LayerSumcheck::round_on_device() {
  FractionRound round{.in = layer_.view,
                      .binds = challenge_.has_value(),
                      .lambda = lambda_,
                      .low = weights_[2 * round_],
                      .high = weights_[2 * round_ + 1]};
  FractionLayer bound;
  if (challenge_) {
    bound = layer_on_device(rank_, layer_.log_size - 1, (round.in.planes.size + 3) / 4 * 2, false,
                            round.in.padding);
    round.challenge = *challenge_;
    round.out = bound.view.planes;
  }
  QuadraticEnds ends = rank_.ops().sum_fraction_round(round);
  if (challenge_) layer_ = std::move(bound);
  // The groups that are all padding are constant.
  ends.constant += round.in.padding * round.in.padding * lambda_ *
                   weight_from(point_.subspan(round_ + 1), round.n_groups());
  return ends;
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
