#include "gyre/swirl/params.hpp"

#include <algorithm>

#include "gyre/base/range.hpp"
#include "gyre/math/baby_bear.hpp"

namespace gyre::swirl {
namespace {

constexpr uint32_t kMaxPowBits = 30;

void validate_proximity(const Proximity& proximity) {
  using Kind = Proximity::Kind;
  require_range("the decoding regime's number", static_cast<uint32_t>(proximity.kind), 0, 2);
  require_range("the list decoder's multiplicity", proximity.multiplicity, 0,
                proximity.kind == Kind::kUnique ? 0 : 1024);
  require_range("the first round of list decoding", proximity.first_list_round, 0,
                proximity.kind == Kind::kUniqueThenList ? UINT32_MAX : 0);
}

}  // namespace

void Params::validate() const {
  require_range("the log blowup", log_blowup, 1, 16);
  require_range("the log stacked height", log_stacked_height, 1,
                BabyBear::kTwoAdicity - log_blowup);
  require_range("the number of skipped row bits", log_skip, 0,
                log_stacked_height < 10 ? log_stacked_height : 10);
  require_range("the greatest stacked width", max_stacked_width, 1, 1U << 24);
  require_range("the greatest degree", max_degree, 1, std::min(32U, 4096U >> log_skip));

  require_range("the log folding factor", log_fold, 1, 8);
  if (n_queries.empty() || n_queries.size() * log_fold > log_stacked_height) {
    fail_input("{} rounds of WHIR that fold by 2^{} do not fit a stacked height of 2^{}",
               n_queries.size(), log_fold, log_stacked_height);
  }
  for (const uint32_t count : n_queries) require_range("a number of queries", count, 1, 4096);
  require_range("the number of grinding bits for batching", batching_pow_bits, 0, kMaxPowBits);
  require_range("the number of grinding bits for queries", query_pow_bits, 0, kMaxPowBits);
  require_range("the number of grinding bits for folding", folding_pow_bits, 0, kMaxPowBits);
  validate_proximity(proximity);

  require_range("the bound on lookups", max_interactions, 1, UINT32_MAX);
  require_range("the log of the longest message", log_max_message_length, 0, 31);
  require_range("the number of grinding bits for lookups", lookup_pow_bits, 0, kMaxPowBits);
}

}  // namespace gyre::swirl
