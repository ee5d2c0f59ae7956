#pragma once

#include <memory>

#include "gyre/gpu/jit/compiler.hpp"
#include "gyre/gpu/driver/driver.hpp"
#include "gyre/gpu/driver/gpu_info.hpp"

namespace gyre::gpu {

// The GPUs that this process sees. Several threads may call it. Failures are thrown as kDevice.
class Platform {
 public:
  Platform() = default;
  Platform(const Platform&) = delete;
  Platform& operator=(const Platform&) = delete;
  virtual ~Platform() = default;

  virtual int n_gpus() const = 0;

  // These start no GPU, unless there is no other way to learn its free memory.
  virtual GpuInfo describe(int ordinal) const = 0;
  virtual GpuLink link(int from, int to) const = 0;

  // Nothing if that GPU is not among the visible ones.
  virtual std::optional<int> ordinal_of(const std::string& uuid) const = 0;
  // Whether the system lets this process at a GPU that is not visible. CUDA_VISIBLE_DEVICES only
  // hides a GPU, but a cgroup or a container closes it.
  virtual bool may_access(const std::string& uuid) const = 0;

  // It starts the GPU. Nothing if the driver cannot tell.
  virtual std::optional<bool> has_tensor_cores(int ordinal) const = 0;
  // A GPU may have several drivers. They may outlive the platform.
  virtual std::unique_ptr<Driver> open_driver(int ordinal) = 0;
  virtual std::unique_ptr<Compiler> open_compiler(int architecture) const = 0;
};

// CUDA's. Test programs link another definition, which can also give simulated GPUs.
std::shared_ptr<Platform> open_platform();

}  // namespace gyre::gpu
