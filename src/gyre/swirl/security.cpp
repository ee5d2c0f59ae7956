// Each "chance" here is the probability that a false claim survives one challenge.

#include "gyre/swirl/security.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace gyre::swirl {
namespace {

constexpr double kModulus = BabyBear::kModulus;
constexpr double kChallenges = kModulus * kModulus * kModulus * kModulus;

// Zero is the commonest value of a sample's low bits.
double grinding_chance(uint32_t n_bits) {
  return n_bits == 0 ? 1 : (std::floor(kModulus / std::exp2(n_bits)) + 1) / kModulus;
}

// The Reed-Solomon code that a round of WHIR queries, and how far it is decoded.
class Code {
 public:
  Code(const Params& params, uint32_t round)
      : rate_(1 / std::exp2(params.log_blowup + round * (params.log_fold - 1))),
        is_unique_(params.proximity.kind == Proximity::Kind::kUnique ||
                   round < params.proximity.first_list_round),
        multiplicity_(std::max(params.proximity.multiplicity, 1U)) {}

  // The share of its places in which a word that is too far may still match a codeword.
  double agreement() const {
    return is_unique_ ? (1 + rate_) / 2
                      : std::min(1.0, std::sqrt(rate_) * (1 + 1 / (2 * multiplicity_)));
  }

  double list_size() const {
    if (is_unique_) return 1;
    return agreement() < 1 ? (multiplicity_ + 0.5) / std::sqrt(rate_)
                           : std::numeric_limits<double>::infinity();
  }

  // The challenges that bring a combination of two far words close. For lists, the bound is that
  // of Ben-Sasson, Carmon, Haböck, Kopparty and Saraf, from the degrees of their interpolant.
  double n_bad_challenges(uint32_t log_degree) const {
    const double length = std::exp2(log_degree) / rate_;
    if (is_unique_) return length;
    const double y_degree = list_size();
    const double x_degree = y_degree * std::exp2(log_degree);
    const double z_degree = std::max(y_degree, y_degree * y_degree / 3);
    return std::ceil(2 * x_degree * y_degree * y_degree * z_degree +
                     y_degree * ((1 - agreement()) * length + 1));
  }

  // A query is a sample's low bits, so the first place is slightly likelier than the others.
  double query_chance(uint32_t log_degree) const {
    const double n_places = std::exp2(log_degree) / rate_;
    const double n_likelier = std::fmod(kModulus, n_places);
    const double matched = std::min(agreement() * n_places, n_likelier);
    return std::min(1.0, (agreement() * (kModulus - n_likelier) + matched) / kModulus);
  }

 private:
  double rate_;
  bool is_unique_;
  double multiplicity_;
};

double lookup_chance(const Params& params) {
  return 2.0 * params.max_interactions * std::exp2(params.log_max_message_length) *
         Code(params, 0).list_size() / kChallenges;
}

// The sumchecks before WHIR and their batching fail where a challenge is a polynomial's root.
double sumcheck_chance(const Params& params, const KeySize& size) {
  const auto log_ceiling = [](uint32_t x) { return static_cast<int>(std::bit_width(x - 1)); };
  const auto log_height = static_cast<int>(params.log_stacked_height);
  const int most_layers =
      size.most_interactions == 0
          ? 0
          : std::min(log_ceiling(params.max_interactions),
                     log_ceiling(size.n_tables) + log_ceiling(size.most_interactions) + log_height);
  const int n_drawn = log_height - std::max(most_layers, static_cast<int>(params.log_skip));
  const double skipped = std::exp2(params.log_skip) - 1;
  const double degree = std::max({
      (params.max_degree + 1) * std::max(skipped, 1.0),
      std::max(n_drawn, 3) + skipped + std::max(size.most_constraints, 1U) - 1,
      3.0 * size.n_tables - 1,
      2 * std::max<double>(size.n_columns, skipped),
  });
  return degree * Code(params, 0).list_size() / kChallenges;
}

double whir_round_chance(const Params& params, uint32_t round) {
  const Code code(params, round);
  const double next_list_size = Code(params, round + 1).list_size();
  const uint32_t log_degree = params.log_stacked_height - round * params.log_fold;
  const uint32_t log_folded = log_degree - params.log_fold;
  const uint32_t n_queries = params.n_queries[round];

  // A round's first fold is its weakest.
  const double folding = (3 * code.list_size() + code.n_bad_challenges(log_degree - 1)) /
                         kChallenges * grinding_chance(params.folding_pow_bits);
  const double queries =
      std::pow(code.query_chance(log_folded), n_queries) * grinding_chance(params.query_pow_bits) +
      (n_queries + 1) * next_list_size / kChallenges;
  const double outside = std::exp2(log_folded) / 2 * next_list_size * next_list_size / kChallenges;
  return std::max({folding, queries, round + 1 < params.n_rounds() ? outside : 0});
}

}  // namespace

KeySize size_of(const Key& key) {
  KeySize size{static_cast<uint32_t>(key.tables.size())};
  for (const TableKey& table : key.tables) {
    size.n_columns += static_cast<uint32_t>(table.total_width());
    size.most_constraints =
        std::max(size.most_constraints, static_cast<uint32_t>(table.constraints.size()));
    size.most_interactions =
        std::max(size.most_interactions, static_cast<uint32_t>(table.interactions.size()));
  }
  return size;
}

uint32_t security_bits(const Params& params, const KeySize& size) {
  const double batching = (std::max(params.max_stacked_width, 2U) - 1) *
                          Code(params, 0).n_bad_challenges(params.log_stacked_height) /
                          kChallenges * grinding_chance(params.batching_pow_bits);
  double chance = std::max({lookup_chance(params) * grinding_chance(params.lookup_pow_bits),
                            sumcheck_chance(params, size), batching});
  for (uint32_t round = 0; round < params.n_rounds(); ++round) {
    chance = std::max(chance, whir_round_chance(params, round));
  }
  return chance < 1 ? static_cast<uint32_t>(-std::log2(chance)) : 0;
}

double bits_of_query(const Params& params, uint32_t round) {
  return -std::log2(Code(params, round).agreement());
}

double bits_of_lookups(const Params& params) { return -std::log2(lookup_chance(params)); }

}  // namespace gyre::swirl
