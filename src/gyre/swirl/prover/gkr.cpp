#include "gyre/base/fail.hpp"
#include "gyre/shard/sumcheck/layer_sumcheck.hpp"
#include "gyre/swirl/prover/context.hpp"

namespace gyre::swirl {
namespace {

shard::FractionTree build_tree(Context& context, Arena& arena, const Quartic& alpha,
                               const Quartic& beta) {
  std::vector<shard::TableLeaves> tables;
  for (size_t i = 0; i < context.traces.size(); ++i) {
    const TraceOnDevice& trace = context.traces[i];
    const TraceLayout& shape = context.layout.traces[i];
    if (trace.prepared->leaves.empty()) continue;
    std::vector<BabyBear>& own =
        tables.emplace_back(shard::TableLeaves{trace.prepared->leaves, trace.parts}).parameters;
    own.assign(trace.public_values.begin(), trace.public_values.end());
    // A short table is repeated, so each copy counts for less.
    own.push_back(inverse_power_of_two(shape.log_lifted_rows - shape.log_rows));
    own.push_back(shard::scale_of(trace.common_form));
    own.insert(own.end(), std::begin(alpha.coordinates), std::end(alpha.coordinates));
    for (const Quartic& power : powers(beta, trace.prepared->tapes.n_beta_powers)) {
      own.insert(own.end(), std::begin(power.coordinates), std::end(power.coordinates));
    }
  }
  return {context.rank, arena, context.paging(), tables, context.layout.n_gkr_layers, alpha};
}

// Each round's polynomial is a known line, from eq, times a quadratic. Returns the challenges.
std::vector<Quartic> run_rounds(Transcript& transcript, shard::LayerSumcheck& sumcheck, Point point,
                                Quartic claim, GkrLayer& layer) {
  std::vector<Quartic> challenges;
  Quartic bound_eq = kOne;
  for (const Quartic& x : point) {
    const auto [constant, leading] = sumcheck.next_round();
    const Quartic quadratic[] = {constant, (claim - constant) * inverse(x) - leading, leading};
    std::array<Quartic, 3>& values = layer.rounds.emplace_back();
    for (uint32_t i = 0; i < values.size(); ++i) {
      const Quartic at = from_integer(i + 1);
      values[i] = bound_eq * eq(x, at) * evaluate_coefficients(quadratic, at);
    }
    transcript.observe_all(values);
    const Quartic challenge = challenges.emplace_back(transcript.sample());
    claim = evaluate_coefficients(quadratic, challenge);
    bound_eq *= eq(x, challenge);
    sumcheck.bind(challenge);
  }
  return challenges;
}

}  // namespace

GkrClaim prove_gkr(Context& context, GkrProof& proof) {
  Transcript& transcript = context.transcript;
  context.rank.begin_stage(Stage::kGrinding);
  proof.witness = context.grind(context.params().lookup_pow_bits);
  const Quartic alpha = transcript.sample();
  GkrClaim claim{transcript.sample()};
  proof.root_denominator = kOne;
  if (context.layout.n_leaves == 0) return claim;

  context.rank.begin_stage(Stage::kLookupTree);
  const std::unique_ptr<Arena> arena =
      context.lookup_memory ? std::move(context.lookup_memory)
                            : shard::FractionTree::make_arena(context.rank, context.paging(),
                                                              context.layout.n_leaves);
  shard::FractionTree tree = build_tree(context, *arena, alpha, claim.beta);
  const Fraction root = tree.root();
  if (context.rank.strategy().checks_traces && root.numerator != Quartic{}) {
    fail(ErrorCode::kUnsatisfied, "the lookups do not balance");
  }
  proof.root_denominator = root.denominator;
  transcript.observe(root.denominator);

  context.rank.begin_stage(Stage::kLookupSumchecks);
  Fraction at_point = root;
  Fraction at_even{};  // As `at_point`, with the lowest coordinate at 0.
  while (proof.layers.size() < context.layout.n_gkr_layers) {
    GkrLayer& layer = proof.layers.emplace_back();
    const Quartic lambda = claim.point.empty() ? Quartic{} : transcript.sample();
    shard::LayerSumcheck sumcheck(context.rank, tree.take_layer(), claim.point, lambda,
                                  at_even.numerator + lambda * at_even.denominator);
    std::vector<Quartic> point =
        run_rounds(transcript, sumcheck, claim.point,
                   at_point.numerator + lambda * at_point.denominator, layer);
    const auto [even, odd] = sumcheck.children();
    layer.numerators = {even.numerator, odd.numerator};
    layer.denominators = {even.denominator, odd.denominator};
    observe_children(transcript, layer);
    at_even = even;
    const Quartic side = transcript.sample();
    at_point = {interpolate(even.numerator, odd.numerator, side),
                interpolate(even.denominator, odd.denominator, side)};
    point.insert(point.begin(), side);
    claim.point = std::move(point);
  }
  return claim;
}

}  // namespace gyre::swirl
