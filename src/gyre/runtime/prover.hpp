#pragma once

// What a Prover does, under any driver.

#include "gyre/protocol/proof_system.hpp"
#include "gyre/runtime/driver.hpp"

namespace gyre {

struct detail::ProverState {
  Device device;  // First, so that it outlives the setup's memory.
  Air written;
  const runtime::Driver& driver;
  Air air = written;  // The plain one of the latest call, which `prover` has its setup for.
  std::unique_ptr<runtime::AirProver> prover = driver.make_prover();
  std::unique_ptr<air::Sweeper> sweeper;  // The device's, for that AIR. It may be null.

  // The latest plan. The setup was made under it and is still on the device, so it holds for as
  // long as the shape does.
  std::optional<runtime::ProofShape> planned_shape;
  shard::Strategy planned_strategy;
};

namespace runtime {

using detail::ProverState;

// Both give the prover the plain AIR of these traces and options, and return that AIR's traces: see
// protocol/completion.hpp. Whole ones that the device has computed are in its memory.
Traces whole_traces(ProverState& prover, Ranks& ranks, const Traces& traces,
                    const ProveOptions& options);
Traces outline_traces(ProverState& prover, const Traces& traces, const ProveOptions& options);

// A prover's host work for one job, by a caller that is waiting for its device anyway.
struct HeadStart {
  Air plain;
  std::unique_ptr<AirProver> prover;

  HeadStart(const Driver& driver, const Air& air, const Traces& traces,
            const ProveOptions& options);

  // To a new prover of the same AIR.
  void hand_over(ProverState& to) &&;
};

// Calls `work(job)`, with the options' `on_stage` and `stop_token` heeded.
template <class Work>
auto run_job(ProverState& prover, const Traces& traces, const ProveOptions& options, Work work) {
  return run_watched(prover.device, options, [&](Ranks& ranks) {
    const Traces whole = whole_traces(prover, ranks, traces, options);
    return work(Job{prover.device, state_of(prover.air), ranks, whole, options});
  });
}

struct UncheckedResult {
  ProveResult result;
  // Verifies the proof, and checks that the buses balance over the integers. Returns the warnings
  // about counts.
  std::function<std::vector<std::string>(const Traces& traces)> self_check;

  // Runs that, and adds it to the report. It takes the given traces in host memory, and needs no
  // device.
  ProveResult checked(const Traces& traces) &&;
};

ProveResult prove(ProverState& prover, const Traces& traces, const ProveOptions& options);
// For a caller that frees the device first, and runs the self-check later. If the traces are
// computed, the part of that stage which reads them is already here.
UncheckedResult prove_unchecked(ProverState& prover, const Traces& traces,
                                const ProveOptions& options);

Key make_key(ProverState& prover, const Traces& traces, const ProveOptions& options);

// Throws what a proof under this key would, of the heights and the fixed columns. It commits to
// those on the CPU.
void require_key_fits(const Driver& driver, const Air& air, const Traces& traces, const Key& key);

// Commitments that exist fix the ranks and the tier, and take no more memory. A plan for other
// ranks, or for work that may replace them, must therefore leave them out.
ProveOptions without_cached_columns(ProveOptions options);

// A whole proof, for the planner. It does not read the traces, nor hold on to their memory.
Task task_of(ProverState& prover, const Traces& traces, const ProveOptions& options);

// Has the job's ranks follow the fastest strategy that fits its proof.
void plan_proof(ProverState& prover, const Job& job);
// For work that is only a part of that proof: takes the leanest if the whole would not fit.
void plan_part_of_proof(ProverState& prover, const Job& job);

size_t bytes_of(const Traces& traces);

// A copy in host memory of a trace that is on the device.
Trace downloaded(const Device& device, const protocol::ProofSystem& system, const TraceView& trace);

// Runs `verify`, which starts from a proof's bytes as a stranger would. A failure is the device's.
void require_verified(const std::function<void()>& verify);

// Returns `prove()`. If that finds the traces false, `explain()` throws an error that says where.
template <class Prove, class Explain>
auto explaining_failure(Prove prove, Explain explain) {
  try {
    return prove();
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kUnsatisfied) explain();
    throw;
  }
}

// As `upload_traces`, but a column-major trace keeps its order of rows, and its values are not
// checked. That takes no kernel, so the copy does not wait behind another proof's.
Traces upload_verbatim(const Device& device, const Air& air, const Traces& traces);

// As the public function of that name.
uint32_t best_n_ranks(const Driver& driver, std::string_view choice,
                      const DeviceOptions& device_options, const Air& air, const Traces& traces,
                      const ProveOptions& options);

}  // namespace runtime
}  // namespace gyre
