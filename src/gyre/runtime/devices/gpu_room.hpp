#pragma once

#include <algorithm>

#include "gyre/base/free_memory.hpp"
#include "gyre/gpu/gpu_ops.hpp"

namespace gyre::runtime {

// Whether it is a GPU whose memory is the host's.
inline bool is_integrated_gpu(Ops& ops) {
  auto* gpu = dynamic_cast<gpu::GpuOps*>(&ops);
  return gpu != nullptr && gpu->driver().properties().is_integrated;
}

// How much more a GPU can allocate, for all the ranks on it together. Of an integrated one CUDA
// counts the page cache as used, though the system gives that up on demand.
inline size_t free_gpu_bytes(Ops& ops) {
  const size_t live = ops.pool().stats().live_bytes;
  const size_t by_cuda = std::max(ops.capacity_bytes(), live) - live;
  if (!is_integrated_gpu(ops)) return by_cuda;
  const size_t total = dynamic_cast<gpu::GpuOps&>(ops).driver().properties().total_bytes;
  return std::max(by_cuda, gpu::less_drivers_share(std::min(free_machine_bytes(), total - live)));
}

}  // namespace gyre::runtime
