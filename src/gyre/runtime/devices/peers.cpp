#include "gyre/runtime/devices/peers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <set>

#include "gyre/base/fail.hpp"
#include "gyre/gpu/transfer/peer_probe.hpp"
#include "gyre/gpu/driver/platform.hpp"
#include "gyre/gpu/driver/switches.hpp"

namespace gyre::runtime {
namespace {

// What is wrong with the peer access from `reader` to a GPU that this process has not started.
std::string probe_link(gpu::Platform& platform, gpu::Driver& reader, int ordinal) {
  // Starting a GPU takes a quarter of a second, and NVLink does not pass through the IOMMU.
  const GpuLink link = platform.link(ordinal, reader.properties().ordinal);
  if (!link.has_peer_access || link.kind == GpuLink::Kind::kNvLink) return {};
  std::unique_ptr<gpu::Driver> owner;
  try {
    owner = platform.open_driver(ordinal);
  } catch (const Error&) {
    return {};  // In exclusive mode a GPU admits only its own process, so there can be no test.
  }
  return reader.reach(*owner) ? gpu::probe_peer_access(reader, *owner) : "";
}

std::string link_name(const gpu::GpuOps& reader, const gpu::GpuOps& owner) {
  return fmt::format("from {} to {}", owner.name(), reader.name());
}

std::string relay_note(std::string_view links, std::string_view fault) {
  return fmt::format("data passes through host memory {}: {}", links, fault);
}

}  // namespace

void connect_peer(gpu::GpuOps& reader, gpu::GpuOps& owner, std::vector<std::string>& notes) {
  const std::string& fault = reader.connect(owner).fault;
  if (fault.empty()) return;
  std::string note = relay_note(link_name(reader, owner), fault);
  if (std::ranges::count(notes, note) == 0) notes.push_back(std::move(note));
}

void connect_peers(std::span<OpenedDevice> devices) {
  std::map<std::string, std::set<std::string>> links_by_fault;
  for (const OpenedDevice& reader : devices) {
    for (const OpenedDevice& owner : devices) {
      auto* to = dynamic_cast<gpu::GpuOps*>(reader.ops.get());
      auto* from = dynamic_cast<gpu::GpuOps*>(owner.ops.get());
      if (to == nullptr || from == nullptr) continue;
      const std::string fault = to->connect(*from).fault;
      if (fault.empty()) continue;
      links_by_fault[fault].insert(link_name(*to, *from));
    }
  }
  for (const auto& [fault, links] : links_by_fault) {
    constexpr size_t kMostListed = 4;
    const std::string which = links.size() <= kMostListed
                                  ? fmt::format("{}", fmt::join(links, " and "))
                                  : fmt::format("on {} links between the GPUs", links.size());
    devices.front().notes.push_back(relay_note(which, fault));
  }
}

std::string hardware_id(Ops& ops) {
  auto* gpu = dynamic_cast<gpu::GpuOps*>(&ops);
  if (gpu == nullptr) return ops.name();
  return gpu::open_platform()->describe(gpu->driver().properties().ordinal).uuid;
}

// Each process begins with the next rank, so that they do not all start one GPU at once.
std::vector<Neighbour> gather_neighbours(comm::Processes& processes, gpu::GpuOps& ops) {
  const std::vector<std::string> hosts = processes.all_gather(processes.host());
  const std::vector<std::string> uuids = processes.all_gather(hardware_id(ops));
  std::vector<Neighbour> neighbours;
  for (uint32_t step = 1; step < processes.size(); ++step) {
    const uint32_t rank = (processes.rank() + step) % processes.size();
    if (hosts[rank] == processes.host()) neighbours.push_back({rank, uuids[rank]});
  }
  return neighbours;
}

void require_links_fit_for_nccl(gpu::GpuOps& ops, std::span<const Neighbour> neighbours) {
  const char* disabled = std::getenv("NCCL_P2P_DISABLE");
  if (neighbours.empty() || (disabled != nullptr && std::string_view(disabled) == "1")) return;
  if (!gpu::Switches::from_environment().peer_access) {
    fail(ErrorCode::kDevice, "{}", gpu::kPeerAccessIsOff);
  }
  const std::shared_ptr<gpu::Platform> platform = gpu::open_platform();
  for (const auto& [rank, uuid] : neighbours) {
    if (const std::optional<int> ordinal = platform->ordinal_of(uuid)) {
      const std::string fault = probe_link(*platform, ops.driver(), *ordinal);
      if (!fault.empty()) fail(ErrorCode::kDevice, "from the GPU of rank {}, {}", rank, fault);
    } else if (!platform->may_access(uuid)) {
      fail(ErrorCode::kDevice,
           "the GPU of rank {} is closed to other processes on its host, as under srun's "
           "--gpus-per-task; use --gpus-per-node",
           rank);
    }
  }
}

}  // namespace gyre::runtime
