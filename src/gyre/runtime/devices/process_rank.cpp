#include "gyre/runtime/devices/process_rank.hpp"

#include <algorithm>
#include <cstdlib>
#include <set>
#include <sstream>

#include "gyre/base/fail.hpp"
#include "gyre/comm/nccl_group.hpp"
#include "gyre/gpu/gpu_ops.hpp"
#include "gyre/gpu/driver/platform.hpp"
#include "gyre/runtime/devices/peers.hpp"

namespace gyre::runtime {
namespace {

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

ProcessRank open_process_rank(comm::Processes& processes, std::string_view choice,
                              const DeviceOptions& options) {
  ProcessRank rank{open_share(choice, options, processes.local_rank(), processes.local_size())};
  Ops& ops = *rank.device.ops;
  share_notes(processes, rank.device.notes);
  require_one_kind(processes, ops);
  auto* gpu = dynamic_cast<gpu::GpuOps*>(&ops);
  rank.group = gpu == nullptr ? std::make_unique<comm::MpiGroup>(ops, processes)
                              : join_gpus(processes, *gpu, rank.device.notes);
  return rank;
}

}  // namespace gyre::runtime
