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

// The rest are steps that several stages take.

// Upstream takes any witness for no bits, which would leave a free field in the proof.
inline void expect_witness(Transcript& transcript, uint32_t n_bits, BabyBear witness,
                           const char* reason) {
  expect(n_bits == 0 ? witness == BabyBear{0} : transcript.check_witness(n_bits, witness), reason);
}

// The round polynomial at `x`. It is given by its values from 1 on, and adds up to `sum` over 0, 1.
inline Quartic evaluate_round(const Quartic& sum, std::span<const Quartic> values,
                              const Quartic& x) {
  std::vector<Quartic> from_zero{sum - values[0]};
  from_zero.insert(from_zero.end(), values.begin(), values.end());
  return evaluate_values(from_zero, x);
}

// A sumcheck under way: what the polynomial must add up to once the variables so far are bound.
struct Sumcheck {
  Quartic sum{};
  std::vector<Quartic> point;

  void bind_subgroup(Transcript& transcript, std::span<const Quartic> coefficients,
                     uint32_t log_size, const char* reason) {
    expect(sum_over_subgroup(coefficients, log_size) == sum, reason);
    transcript.observe_all(coefficients);
    sum = evaluate_coefficients(coefficients, point.emplace_back(transcript.sample()));
  }

  void bind_bit(Transcript& transcript, std::span<const Quartic> values) {
    transcript.observe_all(values);
    sum = evaluate_round(sum, values, point.emplace_back(transcript.sample()));
  }
};

}  // namespace gyre::swirl
