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

}  // namespace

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
