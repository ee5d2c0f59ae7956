// One sumcheck shows that every constraint is zero, and that the fractions are the tables' own.

#include "gyre/swirl/polynomials.hpp"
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

// What a table adds to the sumcheck's polynomial, before the tables are combined.
struct Terms {
  Quartic numerator{};
  Quartic denominator{};
  Quartic constraints{};
};

class Evaluator {
 public:
  Evaluator(const Layout& layout, const FractionClaim& fractions, const Quartic& constraint_mix,
            Point point)
      : layout_(layout), fractions_(fractions), constraint_mix_(constraint_mix), point_(point) {
    const uint32_t log_skip = layout.params().log_skip;
    // Constraints read the fractions' first coordinate as a univariate one. Fractions are
    // multilinear in their low bits, so their weights on the subgroup are interpolated.
    low_constraint_weight_ =
        log_skip == 0 ? kOne : subgroup_eq(log_skip, fractions.point[0], point[0]);
    const std::vector<Quartic> weights = eq_table(Point(fractions.point).first(log_skip));
    const std::vector<Quartic> basis = lagrange_basis(log_skip, point[0]);
    for (size_t i = 0; i < basis.size(); ++i) low_fraction_weight_ += weights[i] * basis[i];
  }

  Terms terms(const TraceLayout& trace, const TableClaim& claim,
              const TableOpenings& openings) const {
    const std::vector<Quartic> nodes =
        evaluate_nodes(layout_, trace, claim.public_values, openings, point_);
    Terms sums;
    sums.constraints = combine(nodes, trace.key->constraints, constraint_mix_, Quartic{});
    uint64_t block = trace.first_leaf >> trace.log_lifted_rows;
    for (const Interaction& interaction : trace.key->interactions) {
      const Quartic weight =
          eq(Point(fractions_.point).first(layout_.n_gkr_layers).subspan(trace.log_lifted_rows),
             block++);
      sums.numerator += weight * nodes[interaction.count];
      sums.denominator += weight * combine(nodes, interaction.message, fractions_.beta,
                                           from_integer(interaction.bus + 1));
    }
    const Quartic high = high_weight(trace);
    // A lifted trace holds each of its rows several times.
    const BabyBear share = inverse_power_of_two(trace.log_lifted_rows - trace.log_rows);
    return {sums.numerator * low_fraction_weight_ * high * share,
            sums.denominator * low_fraction_weight_ * high,
            sums.constraints * low_constraint_weight_ * high};
  }

 private:
  // The polynomial whose coefficients are the chosen nodes and then `leading`, at x.
  static Quartic combine(std::span<const Quartic> nodes, std::span<const uint32_t> chosen,
                         const Quartic& x, const Quartic& leading) {
    Quartic value = leading;
    for (size_t i = chosen.size(); i-- > 0;) value = value * x + nodes[chosen[i]];
    return value;
  }

  // A trace shorter than the tallest stands where the variables that it lacks are all 1.
  Quartic high_weight(const TraceLayout& trace) const {
    const uint32_t n_own = layout_.n_rounds(trace);
    return eq(Point(fractions_.point).subspan(layout_.params().log_skip, n_own),
              point_.subspan(1, n_own)) *
           eq(point_.subspan(1 + n_own), ~uint64_t{0});
  }

  const Layout& layout_;
  const FractionClaim& fractions_;
  Quartic constraint_mix_;
  Point point_;
  Quartic low_constraint_weight_{};
  Quartic low_fraction_weight_{};
};

// Returns each table's numerator and denominator in turn.
std::vector<Quartic> verify_shares(const ZerocheckProof& proof, const FractionClaim& fractions) {
  std::vector<Quartic> shares;
  Quartic numerator{};
  Quartic denominator = fractions.alpha;
  for (size_t i = 0; i < proof.numerator_sums.size(); ++i) {
    numerator += shares.emplace_back(proof.numerator_sums[i]);
    denominator += shares.emplace_back(proof.denominator_sums[i]);
  }
  expect(numerator == fractions.numerator && denominator == fractions.denominator,
         "the tables' shares do not add up to the lookups' fractions");
  return shares;
}

}  // namespace

// The lookups' fractions are the leaves of a binary tree of sums, which is walked from its root.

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

std::vector<Quartic> verify_zerocheck(Transcript& transcript, const Layout& layout,
                                      const Proof& proof, FractionClaim fractions) {
  const ZerocheckProof& zerocheck = proof.zerocheck;
  while (fractions.point.size() < layout.traces[0].log_lifted_rows) {
    fractions.point.push_back(transcript.sample());
  }
  const Quartic constraint_mix = transcript.sample();
  const std::vector<Quartic> shares = verify_shares(zerocheck, fractions);
  transcript.observe_all(shares);
  const Quartic table_mix = transcript.sample();

  Sumcheck sumcheck{evaluate_coefficients(shares, table_mix)};
  sumcheck.bind_subgroup(transcript, zerocheck.univariate_round, layout.params().log_skip,
                         "the constraints and lookups do not have the sum that it claims");
  for (const auto& values : zerocheck.rounds) sumcheck.bind_bit(transcript, values);
  transcript.observe_all(stacked_openings(layout, zerocheck.openings));

  const Evaluator evaluator(layout, fractions, constraint_mix, sumcheck.point);
  const size_t n_traces = layout.traces.size();
  std::vector<Quartic> values(3 * n_traces);
  for (size_t i = 0; i < n_traces; ++i) {
    const TraceLayout& trace = layout.traces[i];
    const Terms terms = evaluator.terms(trace, claim_of(proof, trace), zerocheck.openings[i]);
    values[2 * i] = terms.numerator;
    values[2 * i + 1] = terms.denominator;
    values[2 * n_traces + i] = terms.constraints;
  }
  expect(evaluate_coefficients(values, table_mix) == sumcheck.sum,
         "the constraints and lookups do not hold on the opened values");
  return sumcheck.point;
}

}  // namespace gyre::swirl
