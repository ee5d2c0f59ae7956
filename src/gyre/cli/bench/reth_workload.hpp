#pragma once

// Synthetic tables with the shapes of a segment: see docs/reference/performance.md.

#include <span>

#include "gyre/cli/bench/reth_profile.hpp"
#include "gyre/cli/bench/workloads.hpp"

namespace gyre::cli {

Workload reth_workload(const Segment& segment, uint32_t log_rows);

// Traces for many segments, made and uploaded once. A cell's value depends only on its row and
// column, so the widest table of each height holds all others of that height.
class SharedRethTraces {
 public:
  SharedRethTraces(const Device& device, std::span<const Segment> segments);

  // As `reth_workload`, with the traces on the device.
  Workload workload(const Segment& segment, uint32_t log_rows) const;

 private:
  std::map<uint32_t, Trace> widest_of_height_;
};

}  // namespace gyre::cli
