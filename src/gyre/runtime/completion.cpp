// Gives a prover its plain AIR, and decides whether its device or the host computes the traces.

#include "gyre/protocol/completion.hpp"

#include <algorithm>

#include "gyre/runtime/prover.hpp"

namespace gyre::runtime {
namespace {

Traces adopt(ProverState& prover, protocol::Completed completed) {
  if (&state_of(completed.air) != &state_of(prover.air)) {
    prover.sweeper.reset();
    prover.prover = prover.driver.make_prover();
    prover.planned_shape.reset();
    prover.air = completed.air;
  }
  return std::move(completed.traces);
}

// Traces on a device stay there for the whole proof, which must not become slower for that.
bool has_room_for(ProverState& prover, Ranks& ranks, Traces shaped, size_t scratch_bytes,
                  const ProveOptions& options) {
  const size_t room = room_of(ranks);
  const size_t trace_bytes = bytes_of(shaped);
  if (trace_bytes + scratch_bytes > room) return false;
  for (auto& [name, trace] : shaped.tables) trace.view.memory = prover.sweeper->memory();
  const size_t n_left = room - trace_bytes;
  return peak_bytes(ranks.device(), task_of(prover, shaped, options), n_left) <= n_left;
}

}  // namespace

Traces whole_traces(ProverState& prover, Ranks& ranks, const Traces& traces,
                    const ProveOptions& options) {
  if (protocol::fills_traces(state_of(prover.written), traces, options)) {
    ranks.begin_stage(Stage::kWitness);
  }
  const auto choose = [&](const protocol::Completed& outline,
                          size_t scratch_bytes) -> air::Sweeper* {
    const DeviceState& device = ranks.device();
    if (device.team.n_ranks() > 1 || strategies_of(device).front().is_lean()) return nullptr;
    const Traces shaped = adopt(prover, outline);
    size_t most_rows = 0;
    for (const auto& [name, trace] : shaped.tables)
      most_rows = std::max(most_rows, trace.view.n_rows);
    if (!prover.sweeper) {
      prover.sweeper =
          device.ops().make_sweeper(state_of(prover.air).sweeps(), floor_log2(most_rows));
    }
    const bool serves = prover.sweeper &&
                        has_room_for(prover, ranks, shaped, scratch_bytes, options) &&
                        prover.sweeper->is_ready();
    return serves ? prover.sweeper.get() : nullptr;
  };
  return adopt(prover, protocol::complete(prover.written, traces, options, choose));
}

HeadStart::HeadStart(const Driver& driver, const Air& air, const Traces& traces,
                     const ProveOptions& options)
    : plain(air), prover(driver.make_prover()) {
  const protocol::Completed shaped = protocol::prepare_completion(air, traces, options);
  plain = shaped.air;
  prover->prepare(state_of(plain), shaped.traces, options);
}

void HeadStart::hand_over(ProverState& to) && {
  to.air = plain;
  to.prover = std::move(prover);
}

Traces outline_traces(ProverState& prover, const Traces& traces, const ProveOptions& options) {
  return adopt(prover, protocol::outline(prover.written, traces, options));
}

}  // namespace gyre::runtime
