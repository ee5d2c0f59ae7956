#pragma once

// Finding and opening GPUs.

#include <memory>
#include "gyre/gpu/driver/driver.hpp"
#include "gyre/gpu/driver/gpu_info.hpp"
#include "gyre/gpu/jit/compiler.hpp"

namespace gyre::gpu {

// The GPUs that this process sees. Several threads may call it. Failures are thrown as kDevice.
class Platform : public Polymorphic {
 public:
  virtual int n_gpus() const = 0;

  // These three start no GPU, unless there is no other way to learn its free memory.
  virtual int architecture_of(int ordinal) const { return describe(ordinal).compute_capability; }
  virtual GpuInfo describe(int ordinal) const = 0;
  virtual GpuLink link(int from, int to) const = 0;

  // Nothing if that GPU is not among the visible ones.
  virtual std::optional<int> ordinal_of(const std::string& uuid) const = 0;
  // Whether the system lets this process at a GPU that is not visible. CUDA_VISIBLE_DEVICES only
  // hides a GPU, but a cgroup or a container closes it.
  virtual bool may_access(const std::string& uuid) const = 0;

  // This starts the GPU. It returns nothing if the driver cannot tell.
  virtual std::optional<bool> has_tensor_cores(int ordinal) const = 0;
  // A GPU may have several drivers. They may outlive the platform.
  virtual std::unique_ptr<Driver> open_driver(int ordinal) = 0;
  virtual std::unique_ptr<Compiler> open_compiler(int architecture) const = 0;
};

// Opens CUDA's platform. Test programs link another definition, which can also give simulated GPUs.
std::shared_ptr<Platform> open_platform();

// Throws kDevice if there is no driver, or no GPU.
std::shared_ptr<Platform> open_cuda_platform();

// Throws kDevice, with the reason, if that GPU cannot be used.
std::unique_ptr<Driver> open_cuda_driver(int ordinal);

// Throws kDevice if no NVRTC that knows the architecture is installed. It needs no GPU.
std::unique_ptr<Compiler> open_nvrtc(int architecture);

// What the environment lets Gyre use of CUDA. Each variable is "on", which is the default, or
// "off".
struct Switches {
  bool peer_access = true;   // GYRE_PEER_ACCESS.
  bool memory_pools = true;  // GYRE_MEMORY_POOLS.

  // Throws kInvalidInput for any other value.
  static Switches from_environment();
};

inline constexpr const char* kPeerAccessIsOff = "GYRE_PEER_ACCESS is off";

}  // namespace gyre::gpu
