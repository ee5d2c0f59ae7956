#include "gyre/shard/sumcheck/layer_sumcheck.hpp"

#include <algorithm>

namespace gyre::shard {
namespace {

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

// The layer that is left once so many variables are bound, uninitialised.
FractionLayer bound_layer(Rank& rank, const FractionLayer& layer, uint32_t n_variables) {
  return layer.shrunk(rank, n_variables, 2 * divide_up(layer.size, size_t{2} << n_variables),
                      layer.view.padding_of_nodes());
}

}  // namespace

LayerSumcheck::LayerSumcheck(Rank& rank, FractionLayer children, std::span<const Quartic> point,
                             const Quartic& lambda, const Quartic& first_constant)
    : rank_(rank),
      layer_(std::move(children)),
      point_(point),
      lambda_(Multiplier::from(lambda)),
      first_constant_(first_constant) {
  if (!layer_.on_host.empty()) return;
  std::vector<Quartic> both(point.begin(), point.end());
  if (const Paging paging = layer_.paging; paging.is_split()) {
    own_point_ = own_point(rank, {paging.log_ranks, paging.log_page - 1}, point);
    n_shared_rounds_ = paging.log_page + 1 - FractionLayer::kLogLeastPage;
    both.insert(both.end(), own_point_.coordinates.begin(), own_point_.coordinates.end());
  }
  for (size_t round = 0; round + FractionLayer::kLogMostHostNodes < layer_.log_size;
       round += n_rounds_of_pass(round)) {
    const size_t first = (is_shared(round) ? point.size() : 0) + round + n_rounds_of_pass(round);
    const size_t n_variables = (is_shared(round) ? both.size() : point.size()) - first;
    const size_t n_low = std::min<size_t>(n_variables, kLogLowGroups);
    weights_.request(first, n_low);
    weights_.request(first + n_low, n_variables - n_low);
  }
  weights_.fill(rank, eq_factors(both));
}

// Each further variable makes a grid half as dear again.
uint32_t LayerSumcheck::n_rounds_of_pass(size_t first_round) const {
  const size_t n_variables = is_shared(first_round) ? own_point_.coordinates.size() : point_.size();
  const size_t log_own_nodes = n_variables - first_round + 1;
  const size_t log_most_nodes = rank_.ops().log_most_grid_nodes();
  if (log_own_nodes > log_most_nodes) return 1;
  const size_t wanted = kMostGridVariables - (log_own_nodes + 2 > log_most_nodes ? 1 : 0);
  const size_t end = is_shared(first_round) ? n_shared_rounds_ : n_variables;
  return static_cast<uint32_t>(std::min(wanted, end - first_round));
}

QuadraticEnds LayerSumcheck::next_round() {
  if (!layer_.on_host.empty()) return round_on_host();
  if (grid_.empty()) {
    rank_.check_stop();
    const uint32_t n_rounds = n_rounds_of_pass(round_);
    if (n_rounds == 1) return pass_for_round();
    pass_for_grid(n_rounds);
  }
  return round_from_grid();
}

void LayerSumcheck::bind(const Quartic& challenge) {
  ++round_;
  if (!layer_.on_host.empty()) return bind_on_host(Multiplier::from(challenge));
  challenges_.push_back(challenge);
  bind_grid(challenge);
  if (!grid_.empty()) return;
  const bool is_small = layer_.log_size - challenges_.size() <= FractionLayer::kLogMostHostNodes;
  if (!is_small && round_ != n_shared_rounds_) return;
  apply_challenges();
  layer_.replicate(rank_);
  if (is_small) layer_.move_to_host(rank_);
}

// It binds the challenges on its way. In a compact tree, it keeps the result only if it could have
// bound no more.
QuadraticEnds LayerSumcheck::pass_for_round() {
  if (challenges_.size() > most_bound_in_round(layer_.view.form)) apply_challenges();
  const size_t pass = n_passes_++;
  FractionRound round{.in = layer_.view,
                      .n_bound = static_cast<uint32_t>(challenges_.size()),
                      .skips_constant = round_ == 0,
                      .lambda = lambda_,
                      .low = weights_[2 * pass],
                      .high = weights_[2 * pass + 1]};
  std::ranges::transform(challenges_, round.challenges, Multiplier::from);
  const bool keeps = round.n_bound >= (layer_.is_compact ? most_bound_in_round(round.in.form) : 1);
  FractionLayer bound;
  if (keeps) {
    bound = bound_layer(rank_, layer_, round.n_bound);
    round.out = bound.view.planes;
  }
  const auto [constant, leading] = rank_.ops().sum_fraction_round(round);
  if (keeps) {
    layer_ = std::move(bound);
    challenges_.clear();
  }
  Quartic ends[] = {constant + sum_of_padding(1, round.n_groups()), leading};
  add_up(ends);
  return {round.skips_constant ? first_constant_ : ends[0], ends[1]};
}

void LayerSumcheck::pass_for_grid(uint32_t n_variables) {
  const size_t pass = n_passes_++;
  FractionGrid grid{{}, n_variables, lambda_, weights_[2 * pass], weights_[2 * pass + 1]};
  take_challenges([&](const FractionBinding& binding) {
    grid.in = layer_.view;
    grid_ = rank_.ops().sum_fraction_grid(binding, grid);
  });
  const Quartic padding = sum_of_padding(n_variables, grid.n_groups());
  for (uint32_t i = 0; i < grid_.size(); ++i) {
    if (GridPoint(i).infinite == 0) grid_[i] += padding;
  }
  add_up(grid_);
}

Quartic LayerSumcheck::sum_of_padding(uint32_t n_variables, size_t first_group) const {
  const std::span<const Quartic> point = is_shared(round_) ? own_point_.coordinates : point_;
  const Quartic padding = layer_.view.padding_of_nodes();
  return padding * padding * lambda_ *
         weight_from(point.subspan(round_ + n_variables), first_group);
}

void LayerSumcheck::add_up(std::span<Quartic> sums) const {
  if (!is_shared(round_)) return;
  for (Quartic& sum : sums) sum *= own_point_.scale;
  rank_.add_up(sums);
}

void LayerSumcheck::apply_challenges() {
  take_challenges([this](const FractionBinding& binding) { rank_.ops().bind_fractions(binding); });
}

void LayerSumcheck::take_challenges(const std::function<void(const FractionBinding&)>& bind) {
  FractionBinding binding{layer_.view, static_cast<uint32_t>(challenges_.size())};
  FractionLayer unbound;
  if (!challenges_.empty()) {
    unbound = std::exchange(layer_, bound_layer(rank_, layer_, binding.n_variables));
    binding.out = layer_.view.planes;
  }
  std::vector weights{Quartic::one()};
  for (const Quartic& challenge : std::exchange(challenges_, {})) {
    for (size_t i = 0, half = weights.size(); i < half; ++i) {
      weights.push_back(weights[i] * challenge);
      weights[i] = weights[i] - weights.back();
    }
  }
  std::ranges::transform(weights, binding.weights, Multiplier::from);
  bind(binding);
}

// The grid's other variables are summed out, from the highest.
QuadraticEnds LayerSumcheck::round_from_grid() const {
  std::vector<Quartic> values = grid_;
  size_t variable = round_;
  while (n_grid_points(static_cast<uint32_t>(variable - round_ + 1)) < values.size()) ++variable;
  for (size_t size = values.size() / 3; size > 1; size /= 3, --variable) {
    const Multiplier x = Multiplier::from(point_[variable]);
    for (size_t i = 0; i < size; ++i) values[i] = line_at(values[i], values[size + i], x);
  }
  return {values[0], values[2]};
}

void LayerSumcheck::bind_grid(const Quartic& challenge) {
  if (grid_.size() <= 3) return grid_.clear();
  const Multiplier x = Multiplier::from(challenge);
  const Multiplier x_less_one = Multiplier::from(challenge - Quartic::one());
  for (size_t i = 0; i < grid_.size(); i += 3) {
    grid_[i / 3] = line_at(grid_[i], grid_[i + 1] + grid_[i + 2] * x_less_one, x);
  }
  grid_.resize(grid_.size() / 3);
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
