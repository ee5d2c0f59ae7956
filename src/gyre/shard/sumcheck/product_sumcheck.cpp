#include "gyre/shard/sumcheck/product_sumcheck.hpp"

namespace gyre::shard {

ProductSumcheck::ProductSumcheck(Rank& rank, Planes values, Planes weights, Paging paging)
    : rank_(rank),
      own_{std::move(values), std::move(weights)},
      own_size_(own_[0].size()),
      paging_(paging) {}

std::array<Quartic, 4> ProductSumcheck::next_round() {
  rank_.check_stop();
  if (own_size_ == 0) {
    pending_.reset();
    return {};
  }
  if (paging_.log_page == 0 && paging_.is_split()) whole();
  std::array<Quartic, 4> sums;
  if (pending_) {
    const Binding binding = take_binding(*pending_);
    sums = rank_.ops().bind_and_multiply(binding.pairs[0], binding.pairs[1]);
  } else {
    sums = rank_.ops().multiply_pairs(own_[0].view().slice(0, own_size_),
                                      own_[1].view().slice(0, own_size_));
  }
  if (paging_.is_split()) rank_.add_up(std::span<Quartic>(sums));
  return sums;
}

void ProductSumcheck::bind(const BitWeights& of_values, const BitWeights& of_weights) {
  pending_ = {of_values, of_weights};
  own_size_ /= 2;
  if (paging_.is_split()) --paging_.log_page;
}

ProductSumcheck::Binding ProductSumcheck::take_binding(std::array<BitWeights, 2> weights) {
  pending_.reset();
  Binding binding;
  for (size_t i = 0; i < own_.size(); ++i) {
    binding.unbound[i] = std::exchange(own_[i], make_vector(rank_, own_size_));
    binding.pairs[i] = {binding.unbound[i].view().slice(0, 2 * own_size_), weights[i],
                        own_[i].view()};
  }
  return binding;
}

std::array<Planes, 2>& ProductSumcheck::whole() {
  if (pending_) {
    const Binding binding = take_binding(*pending_);
    for (const auto& [in, weights, out] : binding.pairs) rank_.ops().bind_pairs(in, weights, out);
  }
  if (!paging_.is_split()) return own_;
  own_size_ *= rank_.n_ranks();
  for (Planes& own : own_) {
    Planes all = make_vector(rank_, own_size_);
    replicate(rank_, paging_, own.view(), 4, all.view());
    own = std::move(all);
  }
  paging_ = {};
  return own_;
}

}  // namespace gyre::shard
