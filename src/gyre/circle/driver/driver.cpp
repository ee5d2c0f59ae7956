#include "gyre/protocol/inputs.hpp"
#include "gyre/runtime/driver.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/circle/prover/proof_prover.hpp"
#include "gyre/circle/statement.hpp"
#include "gyre/circle/verifier/proof_verifier.hpp"

namespace gyre {
namespace {

detail::ProverState::CirclePlans checked_plan(const detail::Job& job) {
  const auto& [prover, air, ranks, traces, options] = job;
  if (!options.key) {
    return prover.plan_for(ranks, detail::log_rows_of(air, traces, options.circle), options.circle);
  }
  const circle::Key& key = detail::circle_key_for(air, *options.key);
  std::vector<uint32_t> log_rows = detail::log_rows_of(air, traces, key.shape.settings);
  detail::require_pinned_heights(air, detail::heights_of(air, traces), *options.key);
  std::shared_ptr plan = prover.plan_for(ranks, std::move(log_rows), key.shape.settings);
  if (ranks.strategy().checks_traces &&
      plan->front().fixed.commitment.tree.root() != key.fixed_root) {
    detail::fail_other_fixed_columns(air, *options.key);
  }
  return plan;
}

}  // namespace

detail::ProverState::CirclePlans detail::ProverState::plan_for(Ranks& ranks,
                                                               std::vector<uint32_t> log_rows,
                                                               const circle::Settings& settings) {
  if (plan && log_rows == plan_log_rows && settings == plan_settings &&
      ranks.strategy() == plan_strategy) {
    return plan;
  }
  const AirState& state = state_of(air);
  const circle::StarkLayout layout = circle::make_layout(state.definition, log_rows, settings);
  plan.reset();  // Its memory may be needed.
  plan = std::make_shared<PerRank<circle::Plan>>(ranks.map(
      [&](shard::Rank& rank) { return circle::make_plan(rank, layout, state.fixed_values()); }));
  plan_strategy = ranks.strategy();
  plan_log_rows = std::move(log_rows);
  plan_settings = settings;
  return plan;
}

detail::MadeProof detail::prove_circle(const Job& job) {
  const AirState& air = job.air;
  const std::vector<M31> public_values = circle_public_values(air, job.traces.public_values);
  const std::shared_ptr plan = checked_plan(job);
  circle::Proof proof;
  try {
    const std::vector<TraceView> traces = trace_views(plan->front().layout, job.traces);
    proof = job.ranks.run([&](shard::Rank& rank) {
      return circle::make_proof(rank, (*plan)[rank], air.digest, traces, public_values);
    });
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kUnsatisfied) throw;
    fail_with_diagnosis(job);
  }
  const auto verify = [&air,
                       root = plan->front().fixed.commitment.tree.root()](std::string_view bytes) {
    const auto fixed_root = [&](const circle::StarkLayout& /*layout*/) { return root; };
    circle::verify_proof({air.definition, air.digest, 0, fixed_root}, circle::decode_proof(bytes));
  };
  ProofState state{circle::encode(proof), std::move(proof), security_of(plan->front().layout)};
  return {std::move(state), verify};
}

detail::KeyState detail::make_circle_key(const Job& job) {
  const std::shared_ptr plan = checked_plan(job);
  const circle::StarkLayout& layout = plan->front().layout;
  return {.contents = circle::Key{circle::shape_of(layout, job.air.digest),
                                  plan->front().fixed.commitment.tree.root()},
          .circle_security = circle::security_of(layout)};
}

}  // namespace gyre
