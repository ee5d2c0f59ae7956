#pragma once

// Timings of GPUs and links. Each takes milliseconds, and a small part of the free memory.

#include "gyre/gpu/driver/gpu_info.hpp"
#include "gyre/gpu/gpu_ops.hpp"

namespace gyre::runtime {

// Fills in the measured members.
void measure_gpu(gpu::GpuOps& ops, GpuInfo& info);

// In GB/s, of the copies that ranks make.
double measure_link(gpu::GpuOps& from, gpu::GpuOps& to, size_t free_bytes);

}  // namespace gyre::runtime
