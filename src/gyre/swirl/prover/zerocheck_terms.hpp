#pragma once

// The zerocheck adds up terms: for each trace, its constraints, its counts and its messages, each a
// weighted sum of nodes.

#include "gyre/shard/sumcheck/row_sumcheck.hpp"
#include "gyre/swirl/prover/gkr.hpp"

namespace gyre::swirl {

struct Term {
  uint32_t trace = 0;
  Role role = kConstraints;
  uint32_t degree = 0;
  std::vector<Quartic> weights;  // By node of the role.

  // The term adds scale · claim to the sumcheck's claim, before the eq of the bound variables.
  Quartic scale{};
  Quartic claim{};

  // Constraints vanish on D, which saves them one.
  uint32_t n_cosets() const { return role == kConstraints ? degree - 1 : degree; }
};

// By trace and role, leaving out the empty ones.
std::vector<Term> make_terms(const Context& context, const GkrClaim& claim, const Quartic& lambda);

// It borrows the terms' weights.
shard::RowSumcheck start_sumcheck(Context& context, std::span<const Term> terms, Point high_point);

// From the value of each trace's cells, in the order of TableTapes::cells.
std::vector<TableOpenings> arrange_openings(const Context& context,
                                            std::span<const Quartic> values);

}  // namespace gyre::swirl
