#include "gyre/runtime/planner.hpp"
#include "gyre/api/running.hpp"
#include "gyre/protocol/check.hpp"

namespace gyre {
namespace {

template <class Work>
auto run_job(const Prover& handle, const Traces& traces, const ProveOptions& options, Work work) {
  detail::ProverState& prover = state_of(handle);
  const detail::AirState& air = state_of(prover.air);
  if (!options.cached.empty()) air.require_protocol(Protocol::kSwirl, "CachedColumns");
  return detail::run_watched(prover.device, options, [&](detail::Ranks& ranks) {
    return work(detail::Job{prover, air, ranks, traces, options});
  });
}

}  // namespace

Prover::Prover(Device device, Air air)
    : Handle(std::make_shared<detail::ProverState>(
          detail::ProverState{std::move(device), std::move(air)})) {}

ProveResult Prover::prove(const Traces& traces, const ProveOptions& options) const {
  return run_job(*this, traces, options, [](const detail::Job& job) {
    detail::choose_strategy(job);
    detail::MadeProof made =
        job.air.is_swirl() ? detail::prove_swirl(job) : detail::prove_circle(job);
    if (made.proof.bytes.size() > detail::kMostProofBytes) {
      fail_input("these settings give a proof of {} bytes, and the limit is {}",
                 made.proof.bytes.size(), detail::kMostProofBytes);
    }
    std::vector<std::string> warnings;
    if (job.options.self_check) {
      detail::self_check(job.ranks, [&] { made.verify(made.proof.bytes); });
      warnings = detail::require_integer_balance(job.prover.air, job.traces, job.options,
                                                 &job.prover.device);
    }
    ProveResult result{Proof(std::make_shared<detail::ProofState>(std::move(made.proof))),
                       job.ranks.report()};
    result.report.warnings = std::move(warnings);
    return result;
  });
}

Key Prover::make_key(const Traces& traces, const ProveOptions& options) const {
  return run_job(*this, traces, options, [](const detail::Job& job) {
    detail::choose_strategy_if_any_fits(job);
    return Key(std::make_shared<detail::KeyState>(
        job.air.is_swirl() ? detail::make_swirl_key(job) : detail::make_circle_key(job)));
  });
}

CachedColumns Prover::commit_cached(const Traces& traces, const std::string& table,
                                    const ProveOptions& options) const {
  return run_job(*this, traces, options, [&](const detail::Job& job) {
    job.air.require_protocol(Protocol::kSwirl, "commit_cached");
    detail::choose_strategy_if_any_fits(job);
    return detail::commit_cached(job, table);
  });
}

}  // namespace gyre
