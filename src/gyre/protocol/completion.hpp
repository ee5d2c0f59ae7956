#pragma once

// From a caller's traces to *whole* ones, which are padded and have every column of the plain AIR.

#include "gyre/air/compute/sweep.hpp"
#include "gyre/protocol/proof_system.hpp"

namespace gyre::protocol {

struct Completed {
  Air air;  // The plain one.
  Traces traces;
};

// Whether `complete` has any column to compute.
bool computes_traces(const AirState& air, const ProveOptions& options);
// Whether it makes new traces: for that reason, or to unpack the given ones.
bool fills_traces(const AirState& air, const Traces& traces, const ProveOptions& options);

// Learns the outline of the whole traces, and how many bytes computing them takes besides. Returns
// a sweeper for that AIR's sweeps, in whose memory the traces will be, or null for the host's.
using ChooseSweeper = std::function<air::Sweeper*(const Completed& outline, size_t scratch_bytes)>;

// Without limits nothing is lowered.
Completed complete(const Air& air, const Traces& traces, std::optional<air::Degrees> limits,
                   const ChooseSweeper& choose = {});
// For a proof with these options.
Completed complete(const Air& air, const Traces& traces, const ProveOptions& options,
                   const ChooseSweeper& choose = {});

// As `complete`, with only the shapes: no cell may be read. A table whose height the AIR gives
// needs no trace, and no computed public value is right.
Completed outline(const Air& air, const Traces& traces, const ProveOptions& options);
// The outline of a proof's traces, for a caller that is waiting for its device anyway. It also does
// the work whose results the AIR keeps: planning the sweeps and computing fixed columns.
Completed prepare_completion(const Air& air, const Traces& traces, const ProveOptions& options);

struct NamedColumn {
  std::string name;
  const uint32_t* values = nullptr;
};

// Those of a table that is present, the fixed ones first. The traces must be column-major and in
// host memory.
std::vector<NamedColumn> columns_of(const Completed& whole, const air::Table& table);

}  // namespace gyre::protocol
