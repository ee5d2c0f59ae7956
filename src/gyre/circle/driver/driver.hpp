#pragma once

// Circle's part in the runtime, and its public lower levels: steps, trees and primitives.

#include "gyre/circle/prover/stark_prover.hpp"
#include "gyre/runtime/prover.hpp"

namespace gyre::circle {

class CircleProver final : public runtime::AirProver {
 public:
  using Setups = std::shared_ptr<const runtime::PerRank<Setup>>;

  runtime::ProofShape shape_of(const Device& device, const detail::AirState& air,
                               const Traces& traces, const ProveOptions& options) override;
  gyre::Key make_key(const runtime::Job& job) override;
  runtime::UncheckedProof prove(const runtime::Job& job) override;
  void prepare(const detail::AirState& air, const Traces& traces,
               const ProveOptions& options) override;

  // The kept one, or else a new one for the job's heights, settings and strategy. Step provers that
  // use it share it.
  Setups set_up(const runtime::Job& job);

 private:
  // What follows from some heights and settings.
  struct Arrangement {
    std::vector<uint32_t> log_rows;  // Zero for a table that is absent.
    Settings settings;
    StarkLayout layout;
    runtime::ProofShape shape;
  };

  std::shared_ptr<const Arrangement> arrange(const detail::AirState& air, const Traces& traces,
                                             const ProveOptions& options);

  std::shared_ptr<const Arrangement> latest_;
  std::optional<LoweredLayout> prepared_;  // For the latest, until a setup takes it.
  std::shared_ptr<const Arrangement> set_up_for_;
  shard::Strategy set_up_under_;
  Setups setups_;
};

// The part of a proof's shape that its settings decide.
runtime::ProofShape shape_under(const Settings& settings, uint32_t log_lifted_rows);

// For each component.
std::vector<TraceView> trace_views(const StarkLayout& layout, const Traces& traces);

}  // namespace gyre::circle
