#include "gyre/gpu/driver/switches.hpp"

#include <cstdlib>

#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"

namespace gyre::gpu {
namespace {

bool is_on(const char* variable) {
  const char* given = std::getenv(variable);
  const std::string_view value = given == nullptr || *given == 0 ? "on" : given;
  if (value != "on" && value != "off") {
    fail_input("{} is {}, but must be on or off", variable, quote(value));
  }
  return value == "on";
}

}  // namespace

Switches Switches::from_environment() {
  return {.peer_access = is_on("GYRE_PEER_ACCESS"), .memory_pools = is_on("GYRE_MEMORY_POOLS")};
}

}  // namespace gyre::gpu
