#pragma once

// Checks of the links between the GPUs of one proof, before it starts.

#include <span>
#include <string>
#include <vector>

#include "gyre/comm/processes.hpp"
#include "gyre/gpu/gpu_ops.hpp"
#include "gyre/runtime/devices/open_device.hpp"

namespace gyre::runtime {

// Readies copies from `owner`, and adds a note if its peer access is faulty or switched off.
void connect_peer(gpu::GpuOps& reader, gpu::GpuOps& owner, std::vector<std::string>& notes);

// For ranks of one process. Tests the peer access of each pair of GPUs, and adds a note to the
// first device for each reason that some will relay their data through host memory instead.
void connect_peers(std::span<OpenedDevice> devices);

// The UUID of its GPU, which unlike an ordinal is the same in every process, or else "cpu".
std::string hardware_id(Ops& ops);

// The GPU of another process on this host.
struct Neighbour {
  uint32_t rank = 0;
  std::string uuid;
};

// All the processes call it together.
std::vector<Neighbour> gather_neighbours(comm::Processes& processes, gpu::GpuOps& ops);

// NCCL uses peer access wherever CUDA offers it, unless NCCL_P2P_DISABLE is 1. Throws kDevice with
// the reason if that would fail or corrupt data between this GPU and a neighbour, or is switched
// off.
void require_links_fit_for_nccl(gpu::GpuOps& ops, std::span<const Neighbour> neighbours);

}  // namespace gyre::runtime
