// The commitment to an AIR's fixed columns, for a verifier without a key.

#include <bit>

#include "gyre/circle/proof_system.hpp"
#include "gyre/circle/prover/stark_prover.hpp"

namespace gyre::circle {

std::vector<Digest> fixed_roots(shard::Rank& rank, const detail::AirState& plain,
                                const Statement& claimed) {
  std::vector<uint32_t> log_rows;
  log_rows.reserve(claimed.tables.size());
  for (const TableRows& table : claimed.tables) {
    log_rows.push_back(table.n_rows == 0 ? 0 : std::countr_zero(table.n_rows));
  }
  const StarkLayout layout =
      make_layout(plain.definition, log_rows, claimed.circle, claimed.is_hiding);
  return {commit_fixed(rank, layout, fixed_values_of(plain)).tree.root()};
}

}  // namespace gyre::circle
