#include <algorithm>

#include "gyre/api/diagnosis.hpp"
#include "gyre/api/inputs.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/circle/prover/proof_prover.hpp"
#include "gyre/circle/statement.hpp"
#include "gyre/circle/verifier/proof_verifier.hpp"

namespace gyre {
namespace {

void require_heights_of_key(const Key& key, const std::vector<uint32_t>& log_rows) {
  const std::vector<circle::TableHeight>& pinned = state_of(key).contents.shape.tables;
  if (pinned.size() != log_rows.size()) fail_input("{} has other tables", state_of(key).origin);
  const auto rows = [](uint32_t log) { return log == 0 ? 0 : uint64_t{1} << log; };
  for (size_t i = 0; i < pinned.size(); ++i) {
    if (pinned[i].log_rows != log_rows[i]) {
      fail_input("table {} has {} rows, but {} pins {}", quote(pinned[i].name), rows(log_rows[i]),
                 state_of(key).origin, rows(pinned[i].log_rows));
    }
  }
}

void require_not_cancelled(const ProveOptions& options) {
  if (options.stop_token.stop_requested()) fail(ErrorCode::kCancelled, "the work was cancelled");
}

std::shared_ptr<const circle::Plan> checked_plan(detail::ProverState& prover, shard::Rank& rank,
                                                 const Traces& traces,
                                                 const ProveOptions& options) {
  require_not_cancelled(options);  // A plan that is kept begins no stage.
  const detail::AirState& air = state_of(prover.air);
  if (!options.key) {
    return prover.plan_for(rank, detail::log_rows_of(air, traces, options.circle), options.circle);
  }
  const circle::Key& key = detail::key_for(air, *options.key);
  std::vector<uint32_t> log_rows = detail::log_rows_of(air, traces, key.shape.settings);
  require_heights_of_key(*options.key, log_rows);
  std::shared_ptr plan = prover.plan_for(rank, std::move(log_rows), key.shape.settings);
  if (plan->fixed.commitment.tree.root() != key.fixed_root) {
    fail_input("the fixed columns of {} are not those that {} pins", air.definition.origin,
               state_of(*options.key).origin);
  }
  return plan;
}

shard::Rank::StageObserver observer_for(const ProveOptions& options) {
  return [&options](std::string_view stage) {
    if (options.on_stage) options.on_stage(stage);
    require_not_cancelled(options);
  };
}

// From the bytes, as a stranger would.
void self_check(const detail::AirState& air, const circle::Plan& plan, std::string_view bytes) {
  const auto fixed_root = [&](const circle::StarkLayout& /*layout*/) {
    return plan.fixed.commitment.tree.root();
  };
  try {
    circle::verify_proof({air.definition, air.digest, 0, fixed_root}, circle::decode_proof(bytes));
  } catch (const std::runtime_error& error) {
    fail(ErrorCode::kInternal, "the proof failed its self-check, so the device may be faulty: {}",
         error.what());
  }
}

}  // namespace

std::shared_ptr<const circle::Plan> detail::ProverState::plan_for(
    shard::Rank& rank, std::vector<uint32_t> log_rows, const circle::Settings& settings) {
  if (plan && log_rows == plan_log_rows && settings == plan_settings) return plan;
  const AirState& state = state_of(air);
  circle::StarkLayout layout = circle::make_layout(state.definition, log_rows, settings);
  plan.reset();  // Its memory may be needed.
  plan = std::make_shared<circle::Plan>(
      circle::make_plan(rank, std::move(layout), state.fixed_values()));
  plan_log_rows = std::move(log_rows);
  plan_settings = settings;
  return plan;
}

Prover::Prover(Device device, Air air)
    : Handle(std::make_shared<detail::ProverState>(
          detail::ProverState{std::move(device), std::move(air)})) {}

ProveResult Prover::prove(const Traces& traces, const ProveOptions& options) const {
  detail::ProverState& prover = state_of(*this);
  const detail::AirState& air = state_of(prover.air);
  const std::vector<M31> public_values =
      detail::ordered_public_values(air.definition, traces.public_values);
  shard::Rank rank = state_of(prover.device).rank(observer_for(options));
  const detail::Meter meter(rank.ops());
  return rank.guarded([&] {
    const std::shared_ptr plan = checked_plan(prover, rank, traces, options);
    const auto proof = std::make_shared<detail::ProofState>();
    proof->contents = detail::diagnosed(rank, prover.air, traces, [&] {
      return circle::make_proof(rank, *plan, air.digest, detail::trace_views(plan->layout, traces),
                                public_values);
    });
    proof->bytes = circle::encode(proof->contents);
    if (proof->bytes.size() > detail::kMostProofBytes) {
      fail_input("these settings give a proof of {} bytes, and the limit is {}",
                 proof->bytes.size(), detail::kMostProofBytes);
    }
    if (options.self_check) {
      rank.begin_stage("self-check");
      self_check(air, *plan, proof->bytes);
    }
    return ProveResult{Proof(proof), meter.report(rank)};
  });
}

Key Prover::make_key(const Traces& traces, const ProveOptions& options) const {
  detail::ProverState& prover = state_of(*this);
  shard::Rank rank = state_of(prover.device).rank(observer_for(options));
  return rank.guarded([&] {
    const std::shared_ptr plan = checked_plan(prover, rank, traces, options);
    return Key(std::make_shared<detail::KeyState>(
        detail::KeyState{{circle::shape_of(plan->layout, state_of(prover.air).digest),
                          plan->fixed.commitment.tree.root()}}));
  });
}

}  // namespace gyre
