#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "gyre/api/topology.hpp"
#include "gyre/base/error.hpp"
#include "gyre/gpu/driver/platform.hpp"

namespace gyre::runtime {

// "auto", "cpu", "gpu", or "gpu:" and a list of ordinals.
class Choice {
 public:
  explicit Choice(std::string_view text);

  bool is_cpu() const { return text_ == "cpu"; }
  bool is_auto() const { return text_ == "auto"; }
  // If it does, every GPU that it names must work.
  bool names_gpus() const { return !named_.empty(); }
  const std::vector<int>& named() const { return named_; }
  bool allows_peer_access() const { return switches_.peer_access; }

  // The GPUs that it names, or else all that are visible. There is at least one.
  std::vector<int> ordinals(const gpu::Platform& platform) const;

  // Throws the error again, as the reason that the choice cannot be used.
  [[noreturn]] void refuse(const Error& error) const;

 private:
  std::string text_;
  std::vector<int> named_;
  gpu::Switches switches_;
};

// The value of CUDA_VISIBLE_DEVICES that shows another process just these of this one's GPUs.
std::string visible_devices(std::span<const int> ordinals);

// Describes the chosen GPUs and their links, as Survey::kList does. A GPU that cannot be described
// has a fault.
Topology list_gpus(const gpu::Platform& platform, const Choice& choice);

// Marks a link as one without peer access, and gives it the rate of the way through the host.
void route_through_host(const Topology& topology, GpuLink& link, std::string fault);

// Notes a GPU's fault and drops its links, or throws the error again if the GPU was named.
void leave_out(Topology& topology, int ordinal, const Error& error, const Choice& choice);

}  // namespace gyre::runtime
