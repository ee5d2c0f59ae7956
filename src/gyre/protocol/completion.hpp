#pragma once

// From a caller's traces to *whole* ones, which are padded and have every column of the plain AIR.

#include "gyre/protocol/proof_system.hpp"

namespace gyre::protocol {

struct Completed {
  Air air;  // The plain one.
  Traces traces;
};

// Whether `complete` has anything to compute.
bool computes_traces(const AirState& air, std::optional<air::Degrees> limits);

// Without limits nothing is lowered.
Completed complete(const Air& air, const Traces& traces, std::optional<air::Degrees> limits);
// For a proof with these options.
Completed complete(const Air& air, const Traces& traces, const ProveOptions& options);

// The same with only the shapes: no cell may be read. A table whose height the AIR gives needs no
// trace, and no computed public value is right.
Completed outline(const Air& air, const Traces& traces, const ProveOptions& options);

}  // namespace gyre::protocol
