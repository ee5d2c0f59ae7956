#pragma once

#include <memory>
#include <optional>
#include <string>

#include "gyre/base/utility.hpp"
#include "gyre/gpu/driver/gpu_info.hpp"

namespace gyre::gpu {

// NVIDIA's management library, which knows the links and needs no CUDA context. It numbers GPUs in
// its own way, so they are named by UUID. Whatever it cannot tell, or everything if it is not
// installed, is left unknown.
class Nvml : public Immovable {
 public:
  explicit Nvml(const char* library = "libnvidia-ml.so.1");
  ~Nvml();

  std::optional<size_t> free_bytes(const std::string& uuid) const;
  std::optional<double> pcie_gb_per_s(const std::string& uuid) const;
  // Its kind, distance and rate.
  GpuLink link(const std::string& from, const std::string& to) const;

 private:
  struct Api;
  std::unique_ptr<const Api> api_;
};

}  // namespace gyre::gpu
