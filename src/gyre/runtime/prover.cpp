#include "gyre/runtime/prover.hpp"

#include <algorithm>

#include "gyre/base/fail.hpp"
#include "gyre/base/timer.hpp"
#include "gyre/protocol/check.hpp"
#include "gyre/protocol/completion.hpp"
#include "gyre/protocol/secrecy.hpp"

namespace gyre::runtime {
namespace {

protocol::Download download_from(const Job& job) {
  return [&job](const TraceView& trace) { return downloaded(job.device, job.air.system, trace); };
}

[[noreturn]] void fail_with_diagnosis(const AirProver& prover, const Job& job) {
  prover.diagnose(job);
  Traces on_host = job.traces;
  for (auto& [name, trace] : on_host.tables) {
    if (trace.view.memory != Memory::kHost) trace = download_from(job)(trace.view);
  }
  const bool is_secret = protocol::is_hiding(job.air, job.options);
  protocol::fail_with_findings(protocol::check_traces(job.air, on_host, job.options.key, is_secret),
                               is_secret);
}

UncheckedProof make_proof(ProverState& prover, const Job& job) {
  plan_proof(prover, job);
  UncheckedProof made = explaining_failure([&] { return prover.prover->prove(job); },
                                           [&] { fail_with_diagnosis(*prover.prover, job); });
  if (const size_t size = made.proof.bytes().size(); size > protocol::kMostProofBytes) {
    fail_input("these settings give a proof of {} bytes, and the limit is {}", size,
               protocol::kMostProofBytes);
  }
  return made;
}

// Keys and cached columns are made from the heights alone, so the public values may be missing.
Traces with_zero_public_values(const detail::AirState& air, Traces traces) {
  traces.public_values.clear();
  for (const std::string& name : air.definition.publics) traces.public_values[name] = 0;
  return traces;
}

}  // namespace

ProveOptions without_cached_columns(ProveOptions options) {
  options.cached.clear();
  return options;
}

void require_verified(const std::function<void()>& verify) {
  try {
    verify();
  } catch (const std::runtime_error& error) {
    fail(ErrorCode::kInternal, "the proof failed its self-check, so the device may be faulty: {}",
         error.what());
  }
}

Task task_of(ProverState& prover, const Traces& traces, const ProveOptions& options) {
  Traces unread = traces;
  for (auto& [name, trace] : unread.tables) {
    trace.view.known_canonical = true;
    trace.owner.reset();
  }
  const ProveOptions quiet{.circle = options.circle,
                           .swirl = options.swirl,
                           .key = options.key,
                           .cached = options.cached,
                           .reveal = options.reveal};
  Task task{prover.prover->shape_of(prover.device, state_of(prover.air), traces, options)};
  task.script = [air = prover.air, &driver = prover.driver, unread, quiet](const Device& stand_in,
                                                                           Ranks& ranks) {
    driver.make_prover()->prove({stand_in, state_of(air), ranks, unread, quiet});
  };
  return task;
}

void plan_proof(ProverState& prover, const Job& job) {
  if (prover.planned_shape !=
      prover.prover->shape_of(job.device, job.air, job.traces, job.options)) {
    Task task = task_of(prover, job.traces, job.options);
    task.release = [&] { prover.prover = prover.driver.make_prover(); };
    task.advice = "; `gyre plan` shows the choices";
    prover.planned_strategy = plan(job.ranks, task);
    prover.planned_shape = std::move(task.shape);
  }
  job.ranks.follow(prover.planned_strategy);
}

void plan_part_of_proof(ProverState& prover, const Job& job) {
  const Traces traces = with_zero_public_values(job.air, job.traces);
  const ProveOptions options = without_cached_columns(job.options);
  plan_or_take_leanest(job.ranks, [&] {
    plan_proof(prover, {job.device, job.air, job.ranks, traces, options});
  });
}

ProveResult prove(ProverState& prover, const Traces& traces, const ProveOptions& options) {
  protocol::require_secrets_kept(state_of(prover.written), options);
  return run_job(prover, traces, options, [&](const Job& job) {
    const UncheckedProof made = make_proof(prover, job);
    std::vector<std::string> warnings;
    if (options.self_check) {
      job.ranks.begin_stage(Stage::kSelfCheck);
      require_verified([&] { made.verify(made.proof.bytes()); });
      warnings =
          protocol::require_integer_balance(job.air, job.traces, options, download_from(job));
    }
    ProveReport report = job.ranks.report();
    report.warnings = std::move(warnings);
    return ProveResult{made.proof, std::move(report)};
  });
}

UncheckedResult prove_unchecked(ProverState& prover, const Traces& traces,
                                const ProveOptions& options) {
  protocol::require_secrets_kept(state_of(prover.written), options);
  return run_job(prover, traces, options, [&](const Job& job) {
    const UncheckedProof made = make_proof(prover, job);
    const ProveOptions read{.key = options.key, .cached = options.cached, .reveal = options.reveal};
    // Computed traces end with this call.
    std::optional<std::vector<std::string>> warnings;
    if (protocol::fills_traces(state_of(prover.written), traces, options)) {
      job.ranks.begin_stage(Stage::kSelfCheck);
      warnings = protocol::require_integer_balance(job.air, job.traces, read, download_from(job));
    }
    const auto check = [made, air = prover.air, read, warnings](const Traces& given) {
      require_verified([&] { made.verify(made.proof.bytes()); });
      return warnings ? *warnings
                      : protocol::require_integer_balance(state_of(air), given, read, {});
    };
    return UncheckedResult{{made.proof, job.ranks.report()}, check};
  });
}

ProveResult UncheckedResult::checked(const Traces& traces) && {
  const Timer timer;
  const std::string stage(stage_name(Stage::kSelfCheck));
  const ProfilerRange range(stage);
  ProveReport& report = result.report;
  try {
    report.warnings = self_check(traces);
  } catch (const Error& error) {
    throw error.at(stage, report.device);
  }
  const double ms = timer.ms();
  double end_ms = 0;
  for (const StreamSpan& span : report.spans) end_ms = std::max(end_ms, span.begin_ms + span.ms);
  if (report.stages.back().name != stage) report.stages.push_back({stage});
  report.stages.back().ms += ms;
  report.spans.push_back({"compute", stage, end_ms, ms});
  return std::move(result);
}

Key make_key(ProverState& prover, const Traces& traces, const ProveOptions& options) {
  return run_watched(prover.device, options, [&](Ranks& ranks) {
    const Traces shaped = outline_traces(prover, traces, options);
    const Job job{prover.device, state_of(prover.air), ranks, shaped, options};
    plan_part_of_proof(prover, job);
    return prover.prover->make_key(job);
  });
}

void require_key_fits(const Driver& driver, const Air& air, const Traces& traces, const Key& key) {
  // Only the heights are read, so the planner need not know where the traces are.
  Traces heights = traces;
  for (auto& [name, trace] : heights.tables) trace.view.memory = Memory::kHost;
  ProverState prover{Device::open("cpu"), air, driver};
  make_key(prover, heights, {.key = key});
}

}  // namespace gyre::runtime
