#include "gyre/runtime/processes.hpp"

#include <algorithm>

#include "gyre/runtime/ranks.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/runtime/devices/peers.hpp"
#include "gyre/runtime/devices/process_rank.hpp"

namespace gyre::detail {

Device open_device(comm::Processes& processes, std::string_view choice, DeviceOptions options) {
  if (options.n_ranks != 1 && options.n_ranks != processes.size()) {
    fail_input("--ranks is {}, but {} processes were started, and each has one rank",
               options.n_ranks, processes.size());
  }
  options.n_ranks = processes.size();
  runtime::require_valid_ranks(options.n_ranks);
  auto [device, group] = runtime::open_process_rank(processes, choice, options);
  const std::string hardware = processes.host() + ' ' + runtime::hardware_id(*device.ops);
  const auto state = std::make_shared<DeviceState>(
      runtime::Team::Member{std::move(device), std::move(group)}, options);
  state->n_processes_sharing =
      static_cast<uint32_t>(std::ranges::count(processes.all_gather(hardware), hardware));
  return {state};
}

}  // namespace gyre::detail
