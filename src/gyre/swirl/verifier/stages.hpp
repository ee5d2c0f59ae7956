#pragma once

// The verifier's stages, in order. Each reduces the claims of the one before to claims at a new
// point, and throws a Rejection if it cannot. All but the first rely on the first.

#include <vector>

#include "gyre/base/rejection.hpp"
#include "gyre/swirl/layout.hpp"
#include "gyre/swirl/polynomials.hpp"
#include "gyre/swirl/proof.hpp"
#include "gyre/swirl/transcript.hpp"

namespace gyre::swirl {

// Checks the heights, and the length of every list.
Layout verify_shape(const Key& key, const Proof& proof);

// A layout lists only the tables that are present.
inline const TableClaim& claim_of(const Proof& proof, const TraceLayout& trace) {
  return *proof.tables[trace.table];  // NOLINT(bugprone-unchecked-optional-access)
}

// The multilinear extensions of the fractions' numerators and denominators, at one point.
struct FractionClaim {
  Quartic alpha{};  // Added to every denominator.
  Quartic beta{};   // Its powers combine a message.
  std::vector<Quartic> point;
  Quartic numerator{};
  Quartic denominator{};
};

FractionClaim verify_gkr(Transcript& transcript, const GkrProof& proof, const Params& params);

// These two return the point of their openings: a univariate coordinate, then multilinear ones.
std::vector<Quartic> verify_zerocheck(Transcript& transcript, const Layout& layout,
                                      const Proof& proof, FractionClaim fractions);
std::vector<Quartic> verify_stacking(Transcript& transcript, const Layout& layout,
                                     const Proof& proof, Point trace_point);

void verify_whir(Transcript& transcript, const Layout& layout, const Proof& proof,
                 Point stacked_point);

}  // namespace gyre::swirl
