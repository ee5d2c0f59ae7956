#include "gyre/runtime/devices/peers.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <cstdlib>
#include <map>
#include <set>
#include <sstream>
#include "gyre/base/fail.hpp"
#include "gyre/comm/process_groups.hpp"
#include "gyre/gpu/driver/platform.hpp"
#include "gyre/gpu/transfer/peers.hpp"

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

// The GPU of another process on this host.
struct Neighbour {
  uint32_t rank = 0;
  std::string uuid;
};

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

// NCCL uses peer access wherever CUDA offers it, unless NCCL_P2P_DISABLE is 1. This throws kDevice
// with the reason if that access would fail or corrupt data between this GPU and a neighbour, or is
// switched off.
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

void share_notes(comm::Processes& processes, std::vector<std::string>& notes) {
  std::string own;
  for (const std::string& note : std::exchange(notes, {})) own += note + '\n';
  for (const std::string& text : processes.all_gather(own)) {
    std::istringstream lines(text);
    for (std::string note; std::getline(lines, note);) {
      if (std::ranges::count(notes, note) == 0) notes.push_back(note);
    }
  }
}

// Backends cut their work differently, so their ranks would not keep step.
void require_one_kind(comm::Processes& processes, const Ops& ops) {
  const std::vector<std::string> names = processes.all_gather(ops.name());
  for (size_t rank = 1; rank < names.size(); ++rank) {
    if ((names[rank] == "cpu") == (names[0] == "cpu")) continue;
    fail(ErrorCode::kDevice, "rank 0 has {} and rank {} has {}, but all need a GPU, or all the CPU",
         names[0], rank, names[rank]);
  }
}

// As NCCL up to 2.29 tells GPUs apart, so that the MIG instances of one card count as one.
std::string identity_of(const comm::Processes& processes, gpu::Driver& driver) {
  const char* host = std::getenv("NCCL_HOSTID");
  return fmt::format("{} {}", host == nullptr ? processes.host() : host,
                     gpu::open_platform()->describe(driver.properties().ordinal).pci_bus_id);
}

std::unique_ptr<Group> join_gpus(comm::Processes& processes, gpu::GpuOps& ops,
                                 std::vector<std::string>& notes) {
  const std::vector<std::string> gpus = processes.all_gather(identity_of(processes, ops.driver()));
  const std::vector<Neighbour> neighbours = gather_neighbours(processes, ops);
  std::optional<SharedLibrary> library;
  std::string obstacle;
  try {
    if (std::set(gpus.begin(), gpus.end()).size() < gpus.size()) {
      fail(ErrorCode::kDevice, "several ranks share a GPU");
    }
    library = comm::load_nccl();
    require_links_fit_for_nccl(ops, neighbours);
  } catch (const Error& error) {
    obstacle = error.what();
  }
  for (const std::string& anyones : processes.all_gather(obstacle)) {
    if (anyones.empty()) continue;
    notes.push_back("NCCL is not used, so data passes through host memory: " + anyones);
    return std::make_unique<comm::MpiGroup>(ops, processes);
  }
  return std::make_unique<comm::NcclGroup>(
      ops, processes, library.value(),
      [&ops](const std::function<void(void*)>& work) { ops.driver().with_context(work); });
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
      gpu::GpuOps* to = as_gpu(*reader.ops);
      gpu::GpuOps* from = as_gpu(*owner.ops);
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
  gpu::GpuOps* gpu = as_gpu(ops);
  if (gpu == nullptr) return ops.name();
  return gpu::open_platform()->describe(gpu->driver().properties().ordinal).uuid;
}

Team::Member open_process_rank(comm::Processes& processes, std::string_view choice,
                               const DeviceOptions& options) {
  Team::Member rank{open_share(choice, options, processes.local_rank(), processes.local_size())};
  Ops& ops = *rank.device.ops;
  share_notes(processes, rank.device.notes);
  require_one_kind(processes, ops);
  gpu::GpuOps* gpu = as_gpu(ops);
  rank.group = gpu == nullptr ? std::make_unique<comm::MpiGroup>(ops, processes)
                              : join_gpus(processes, *gpu, rank.device.notes);
  return rank;
}

}  // namespace gyre::runtime
