#include "gyre/gpu/driver/platform.hpp"

#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"

namespace gyre::gpu {
namespace {

bool is_on(const char* variable) {
  const std::string value = environment_or(variable, "on");
  if (value != "on" && value != "off") {
    fail_input("{} is {}, but must be on or off", variable, quote(value));
  }
  return value == "on";
}

}  // namespace

// Weak, so that the simulator's takes its place in whichever order the libraries are linked.
[[gnu::weak]] std::shared_ptr<Platform> open_platform() { return open_cuda_platform(); }

Switches Switches::from_environment() {
  return {.peer_access = is_on("GYRE_PEER_ACCESS"), .memory_pools = is_on("GYRE_MEMORY_POOLS")};
}

}  // namespace gyre::gpu
