#pragma once

// What a Prover does, under any driver.

#include "gyre/runtime/driver.hpp"

namespace gyre {

struct detail::ProverState {
  Device device;  // First, so that it outlives the setup's memory.
  Air air;
  const runtime::Driver& driver;
  std::unique_ptr<runtime::AirProver> prover = driver.make_prover();

  // The latest plan. The setup was made under it and is still on the device, so it holds for as
  // long as the shape does.
  std::optional<runtime::ProofShape> planned_shape;
  shard::Strategy planned_strategy;
};

namespace runtime {

using detail::ProverState;

struct UncheckedResult {
  ProveResult result;
  // Verifies the proof, and checks that the buses balance over the integers. Returns the warnings
  // about counts. It needs the device only if the traces that it is given are on one.
  std::function<std::vector<std::string>(const Traces& traces)> self_check;
};

ProveResult prove(ProverState& prover, const Traces& traces, const ProveOptions& options);
// For a caller that frees the device first, and runs the self-check later.
UncheckedResult prove_unchecked(ProverState& prover, const Traces& traces,
                                const ProveOptions& options);

Key make_key(ProverState& prover, const Traces& traces, const ProveOptions& options);

// Throws what a proof under this key would, of the heights and the fixed columns. It commits to
// those on the CPU.
void require_key_fits(const Driver& driver, const Air& air, const Traces& traces, const Key& key);

// A whole proof, for the planner. It does not read the traces, nor hold on to their memory.
Task task_of(ProverState& prover, const Traces& traces, const ProveOptions& options);

// Has the job's ranks follow the fastest strategy that fits its proof.
void plan_proof(ProverState& prover, const Job& job);
// For work that is only a part of that proof: takes the leanest if the whole would not fit.
void plan_part_of_proof(ProverState& prover, const Job& job);

// As `upload_traces`, but a column-major trace keeps its order of rows, and its values are not
// checked. That takes no kernel, so the copy does not wait behind another proof's.
Traces upload_verbatim(const Device& device, const Air& air, const Traces& traces);

// As the public functions of the same names.
uint32_t best_n_ranks(const Driver& driver, std::string_view choice,
                      const DeviceOptions& device_options, const Air& air, const Traces& traces,
                      const ProveOptions& options);

}  // namespace runtime
}  // namespace gyre
