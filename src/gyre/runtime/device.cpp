#include "gyre/runtime/ranks.hpp"
#include "gyre/runtime/devices/peers.hpp"

namespace gyre {

Device Device::open(std::string_view choice, const DeviceOptions& options) {
  runtime::require_valid_ranks(options.n_ranks);
  std::vector<runtime::OpenedDevice> devices = runtime::open_devices(choice, options);
  runtime::connect_peers(devices);
  return {std::make_shared<detail::DeviceState>(std::move(devices), options)};
}

std::string Device::name() const { return state_of(*this).name(); }
std::string Device::description() const { return state_of(*this).ops().description(); }
const std::vector<std::string>& Device::notes() const { return state_of(*this).notes; }
uint32_t Device::n_ranks() const { return state_of(*this).team.n_ranks(); }

MemoryStats Device::memory_stats() const { return state_of(*this).ops().pool().stats(); }

void Device::trim_memory() const {
  for (const runtime::Team::Member& member : state_of(*this).team.members()) member.device.ops->trim();
}

}  // namespace gyre
