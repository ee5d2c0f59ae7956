#include <algorithm>

#include "gyre/base/fail.hpp"
#include "gyre/comm/groups.hpp"
#include "gyre/runtime/devices/peers.hpp"
#include "gyre/runtime/devices/records.hpp"
#include "gyre/runtime/processes.hpp"
#include "gyre/runtime/ranks.hpp"

namespace gyre {
namespace {

std::vector<runtime::OpenedDevice> just(runtime::OpenedDevice device) {
  std::vector<runtime::OpenedDevice> devices;
  devices.push_back(std::move(device));
  return devices;
}

}  // namespace

namespace detail {

using runtime::OpenedDevice;
using runtime::Team;

DeviceState::DeviceState(std::vector<OpenedDevice> devices, const DeviceOptions& given)
    : team(std::move(devices)), options(given) {}

DeviceState::DeviceState(OpenedDevice device, const DeviceOptions& given)
    : DeviceState(just(std::move(device)), given) {}

DeviceState::DeviceState(Team::Member only, const DeviceOptions& given)
    : team(std::move(only)), options(given) {}

shard::Rank DeviceState::rank() {
  if (!solo_) solo_ = std::make_unique<SoloGroup>();
  return {ops(), *solo_};
}

std::string DeviceState::name() const {
  std::vector<std::string> names;
  std::string list;
  for (const Team::Member& member : team.members()) {
    const std::string own = member.device.ops->name();
    if (std::ranges::count(names, own) != 0) continue;
    list += names.empty() ? own : "," + own.substr(own.find(':') + 1);
    names.push_back(own);
  }
  return list;
}

uint32_t DeviceState::n_ranks_on(const Ops& ops) const {
  return n_processes_sharing * static_cast<uint32_t>(std::ranges::count(
                                   team.members(), ops.name(), [](const Team::Member& member) {
                                     return member.device.ops->name();
                                   }));
}

}  // namespace detail

Device Device::open(std::string_view choice, const DeviceOptions& options) {
  runtime::require_valid_ranks(options.n_ranks);
  if (std::optional<runtime::Team::Member> only = runtime::replay_if_asked(choice, options)) {
    return {std::make_shared<detail::DeviceState>(std::move(*only), options)};
  }
  std::vector<runtime::OpenedDevice> devices = runtime::open_devices(choice, options);
  runtime::connect_peers(devices);
  const auto state = std::make_shared<detail::DeviceState>(std::move(devices), options);
  runtime::record_if_asked(state->team);
  return {state};
}

std::string Device::name() const { return state_of(*this).name(); }
std::string Device::description() const { return state_of(*this).ops().description(); }
const std::vector<std::string>& Device::notes() const { return state_of(*this).notes; }
uint32_t Device::n_ranks() const { return state_of(*this).team.n_ranks(); }

MemoryStats Device::memory_stats() const { return state_of(*this).ops().pool().stats(); }

void Device::trim_memory() const {
  for (const runtime::Team::Member& member : state_of(*this).team.members())
    member.device.ops->trim();
}

Device runtime::open_device(comm::Processes& processes, std::string_view choice,
                            DeviceOptions options) {
  if (options.n_ranks != 1 && options.n_ranks != processes.size()) {
    fail_input("--ranks is {}, but {} processes were started, and each has one rank",
               options.n_ranks, processes.size());
  }
  options.n_ranks = processes.size();
  require_valid_ranks(options.n_ranks);
  auto [device, group] = open_process_rank(processes, choice, options);
  const std::string hardware = processes.host() + ' ' + hardware_id(*device.ops);
  const auto state =
      std::make_shared<DeviceState>(Team::Member{std::move(device), std::move(group)}, options);
  state->n_processes_sharing =
      static_cast<uint32_t>(std::ranges::count(processes.all_gather(hardware), hardware));
  return {state};
}

}  // namespace gyre
