// The lookups' fractions are the leaves of a binary tree of sums, which is walked from its root.

#include "gyre/swirl/verifier/stages.hpp"

namespace gyre::swirl {
namespace {

Quartic parent_numerator(const GkrLayer& layer) {
  return layer.numerators[0] * layer.denominators[1] + layer.numerators[1] * layer.denominators[0];
}

Quartic parent_denominator(const GkrLayer& layer) {
  return layer.denominators[0] * layer.denominators[1];
}

// The bit that tells the two children apart is the lowest of their layer.
void descend(Transcript& transcript, const GkrLayer& layer, Point parents, FractionClaim& claim) {
  const Quartic child = transcript.sample();
  claim.numerator = interpolate(layer.numerators[0], layer.numerators[1], child);
  claim.denominator = interpolate(layer.denominators[0], layer.denominators[1], child);
  claim.point = {child};
  claim.point.insert(claim.point.end(), parents.begin(), parents.end());
}

void verify_root(Transcript& transcript, const GkrProof& proof, FractionClaim& claim) {
  const GkrLayer& children = proof.layers[0];
  expect(proof.root_denominator != Quartic{}, "a lookup's denominator is zero");
  expect(parent_denominator(children) == proof.root_denominator,
         "the lookups' denominator is not that of its halves");
  expect(parent_numerator(children) == Quartic{}, "the lookups do not balance");
  transcript.observe(proof.root_denominator);
  observe_children(transcript, children);
  descend(transcript, children, {}, claim);
}

void verify_layer(Transcript& transcript, const GkrLayer& layer, FractionClaim& claim) {
  const Quartic mix = transcript.sample();
  Sumcheck sumcheck{claim.numerator + mix * claim.denominator};
  for (const auto& values : layer.rounds) sumcheck.bind_bit(transcript, values);
  observe_children(transcript, layer);
  const Quartic parent = parent_numerator(layer) + mix * parent_denominator(layer);
  expect(sumcheck.sum == parent * eq(claim.point, sumcheck.point),
         "a layer of the lookups' fractions is not the sum of the next");
  descend(transcript, layer, sumcheck.point, claim);
}

}  // namespace

FractionClaim verify_gkr(Transcript& transcript, const GkrProof& proof, const Params& params) {
  expect_witness(transcript, params.lookup_pow_bits, proof.witness,
                 "the lookups' proof of work is wrong");
  FractionClaim claim;
  claim.alpha = transcript.sample();
  claim.beta = transcript.sample();
  if (proof.layers.empty()) {
    expect(proof.root_denominator == kOne, "it has a denominator that no lookup accounts for");
    claim.denominator = claim.alpha;
    return claim;
  }
  verify_root(transcript, proof, claim);
  for (size_t i = 1; i < proof.layers.size(); ++i) verify_layer(transcript, proof.layers[i], claim);
  return claim;
}

}  // namespace gyre::swirl
