#pragma once

// Connects the devices of one proof's ranks, and tests the links between their GPUs before it
// starts.

#include <span>
#include <string>
#include <vector>
#include "gyre/comm/processes.hpp"
#include "gyre/gpu/gpu_ops.hpp"
#include "gyre/runtime/devices/devices.hpp"
#include "gyre/runtime/devices/team.hpp"

namespace gyre::runtime {

// Readies copies from `owner`, and adds a note if its peer access is faulty or switched off.
void connect_peer(gpu::GpuOps& reader, gpu::GpuOps& owner, std::vector<std::string>& notes);

// For ranks of one process. Tests the peer access of each pair of GPUs, and adds a note to the
// first device for each reason that some will relay their data through host memory instead.
void connect_peers(std::span<OpenedDevice> devices);

// The UUID of its GPU, which unlike an ordinal is the same in every process, or else "cpu".
std::string hardware_id(Ops& ops);

// Every process calls it, and gets one rank of their common proofs. GPUs are joined by NCCL if it
// can join them, and else by MPI with a note.
Team::Member open_process_rank(comm::Processes& processes, std::string_view choice,
                               const DeviceOptions& options);

}  // namespace gyre::runtime
