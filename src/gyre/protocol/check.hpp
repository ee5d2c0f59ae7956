#pragma once

// What `check` and the provers ask of the traces' values.

#include "gyre/protocol/proof_system.hpp"

namespace gyre::protocol {

// Gives a copy in host memory of a trace that is on a GPU.
using Download = std::function<Trace(const TraceView& trace)>;

// As `check`, but it takes only a key's constraints, and not what else a key pins.
// The failures of secret traces show no value.
CheckReport check_traces(const AirState& air, const Traces& traces, const std::optional<Key>& key,
                         bool is_secret = false);

// For traces that have been proved, so that their buses balance modulo the prime: throws
// kUnsatisfied unless they do over the integers. Returns the warnings about counts.
std::vector<std::string> require_integer_balance(const AirState& air, const Traces& traces,
                                                 const ProveOptions& options,
                                                 const Download& download);

// Those of `check` that need no traces.
std::vector<std::string> warnings_about(const AirState& air, const std::optional<Key>& key);

// For a proof that found the traces false: throws kUnsatisfied with the report's failures, or
// kInternal if it has none.
[[noreturn]] void fail_with_findings(const CheckReport& report, bool is_secret = false);

}  // namespace gyre::protocol
