#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "gyre/jobs/scheduler.hpp"

namespace gyre::jobs {

struct WorkerPlan {
  WorkerTraits traits;  // Its device is a choice for Device::open.
  uint32_t n_lanes = 1;
  uint32_t n_threads = 1;  // For uploading, or on the CPU for proving.
  // Its part of the host's memory. A host's only worker may take whatever is free at the time.
  size_t host_bytes = SIZE_MAX;
};

// One of the processes that a launcher has started on a host.
struct HostShare {
  uint32_t index = 0;
  uint32_t n_processes = 1;
};

struct WorkerWishes {
  std::optional<uint32_t> n_workers;  // Of each process.
  std::optional<uint32_t> n_lanes;
  uint32_t n_ranks = 1;
  std::optional<size_t> budget_bytes;  // Of a rank.
  uint32_t n_cores = 1;                // Of this process.
  HostShare share;
  size_t host_bytes = SIZE_MAX;  // What is free for the workers of all the host's processes.
};

// `devices` have names like "cpu" and "gpu:1". A worker gets a GPU for each rank while they last,
// and by default there are as many workers as that allows. A host's processes take them by turns,
// and each gets at least one.
std::vector<WorkerPlan> plan_workers(const std::vector<WorkerTraits>& devices,
                                     const WorkerWishes& wishes);

}  // namespace gyre::jobs
