#include "gyre/api/processes.hpp"

#include <algorithm>

#include "gyre/api/ranks.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/pool/peers.hpp"
#include "gyre/pool/process_rank.hpp"

namespace gyre::detail {

Device open_device(comm::Processes& processes, std::string_view choice, DeviceOptions options) {
  if (options.n_ranks != 1 && options.n_ranks != processes.size()) {
    fail_input("--ranks is {}, but {} processes were started, and each has one rank",
               options.n_ranks, processes.size());
  }
  options.n_ranks = processes.size();
  pool::require_valid_ranks(options.n_ranks);
  auto [device, group] = pool::open_process_rank(processes, choice, options);
  const std::string hardware = processes.host() + ' ' + pool::hardware_id(*device.ops);
  const auto state = std::make_shared<DeviceState>(
      pool::Team::Member{std::move(device), std::move(group)}, options);
  state->n_processes_sharing =
      static_cast<uint32_t>(std::ranges::count(processes.all_gather(hardware), hardware));
  return {state};
}

}  // namespace gyre::detail
