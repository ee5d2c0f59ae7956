#pragma once

#include <memory>

#include "gyre/gpu/driver/cuda_api.hpp"

namespace gyre::gpu {

// One driver's device memory, which is allocated and released in the order of its compute stream.
// Several threads may call it at once. The context must outlive it.
class CudaMemory : public Polymorphic {
 public:
  virtual CUresult allocate(CUdeviceptr& memory, size_t bytes) = 0;
  virtual void release(CUdeviceptr memory) noexcept = 0;

  // What it keeps for later allocations, which CUDA counts as used. `trim` gives that back, and
  // needs an idle stream.
  virtual size_t spare_bytes() = 0;
  virtual void trim() = 0;

  // Lets a GPU whose context has peer access use all of this memory.
  virtual void grant_access(int ordinal) = 0;
};

// From one of CUDA's stream-ordered pools.
std::unique_ptr<CudaMemory> make_pooled_memory(const CudaContext& context, CUstream stream,
                                               int ordinal);
// From plain allocations, for a GPU without pools, as some vGPUs are. Releasing a large one waits
// for the stream.
std::unique_ptr<CudaMemory> make_plain_memory(const CudaContext& context, CUstream stream);

}  // namespace gyre::gpu
