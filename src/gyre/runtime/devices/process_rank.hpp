#pragma once

#include "gyre/comm/processes.hpp"
#include "gyre/hal/group.hpp"
#include "gyre/runtime/devices/open_device.hpp"

namespace gyre::runtime {

struct ProcessRank {
  OpenedDevice device;  // First, so that it outlives the group. It has every process's notes.
  std::unique_ptr<Group> group;
};

// Every process calls it, and gets one rank of their common proofs. GPUs are joined by NCCL if it
// can join them, and else by MPI with a note.
ProcessRank open_process_rank(comm::Processes& processes, std::string_view choice,
                              const DeviceOptions& options);

}  // namespace gyre::runtime
