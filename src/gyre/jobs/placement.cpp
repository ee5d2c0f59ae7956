#include "gyre/jobs/placement.hpp"

#include <algorithm>
#include <bit>
#include <span>

#include "gyre/base/range.hpp"

namespace gyre::jobs {
namespace {

constexpr uint32_t kMostWorkers = 64;
constexpr uint32_t kMostLanes = 8;
// One uploads and one proves. The others keep the link busy, since a proof that runs beside an
// upload takes up to three times as long.
constexpr uint32_t kGpuLanes = 4;
// Besides the jobs in a worker's lanes, one is being read and one verified.
constexpr uint32_t kSlotsOutsideLanes = 2;

// Named like "gpu:2,3". Its ranks have equal shares, so its weakest members set its figures.
WorkerTraits group_of(std::span<const WorkerTraits> members) {
  WorkerTraits group = members.front();
  for (const WorkerTraits& member : members.subspan(1)) {
    group.device += ',' + member.device.substr(member.device.find(':') + 1);
    group.speed = std::min(group.speed, member.speed);
    group.free_bytes = std::min(group.free_bytes, member.free_bytes);
  }
  group.speed *= static_cast<double>(members.size());
  group.free_bytes *= members.size();
  return group;
}

uint32_t n_lanes_on(const std::string& device, const WorkerWishes& wishes) {
  // Each of several lanes holds a whole trace on one device, besides the memory of its proof.
  const bool allows_several = wishes.n_ranks == 1 && !wishes.budget_bytes;
  const uint32_t n_lanes =
      wishes.n_lanes.value_or(allows_several && device != "cpu" ? kGpuLanes : 1);
  require_range("the number of lanes", n_lanes, 1, kMostLanes);
  if (n_lanes > 1 && !allows_several) {
    fail_input("a worker with several ranks or a limit on memory has one lane, not {}", n_lanes);
  }
  return n_lanes;
}

// A thread that loses its core holds up its whole team, so the uploading team leaves cores for the
// threads that prove and verify beside it.
uint32_t n_threads_of(uint32_t n_cores, uint32_t n_lanes) {
  return std::max(1U, n_cores - (n_lanes == 1 ? 0 : std::min(n_lanes, n_cores / 4)));
}

// How many of first, first + step and so on are below `end`.
uint32_t n_of_every(uint32_t step, uint32_t first, uint32_t end) {
  return (end - first + step - 1) / step;
}

}  // namespace

std::vector<WorkerPlan> plan_workers(const std::vector<WorkerTraits>& devices,
                                     const WorkerWishes& wishes) {
  const size_t n_ranks = std::max(wishes.n_ranks, 1U);
  const size_t group_size = std::bit_floor(std::min(n_ranks, devices.size()));
  if (group_size == 0) fail_input("a batch needs at least one device");
  const auto n_groups = static_cast<uint32_t>(devices.size() / group_size);
  const auto [index, n_processes] = wishes.share;
  if (wishes.n_workers) require_range("the number of workers", *wishes.n_workers, 1, kMostWorkers);
  const uint32_t n_workers =
      wishes.n_workers ? *wishes.n_workers * n_processes : std::max(n_groups, n_processes);
  const uint32_t n_cores = wishes.n_cores / std::max(1U, n_of_every(n_processes, index, n_workers));
  const size_t host_bytes = n_workers == 1 ? SIZE_MAX : wishes.host_bytes / n_workers;
  std::vector<WorkerPlan> plans;
  for (uint32_t worker = index; worker < n_workers; worker += n_processes) {
    const uint32_t group = worker % n_groups;
    const uint32_t n_sharing = n_of_every(n_groups, group, n_workers);
    WorkerTraits traits = group_of(std::span(devices).subspan(group * group_size, group_size));
    traits.speed /= n_sharing;
    traits.free_bytes /= n_sharing;
    if (wishes.budget_bytes && *wishes.budget_bytes < traits.free_bytes / n_ranks) {
      traits.free_bytes = *wishes.budget_bytes * n_ranks;
    }
    const uint32_t n_lanes = n_lanes_on(traits.device, wishes);
    traits.n_slots = n_lanes + kSlotsOutsideLanes;
    plans.push_back({traits, n_lanes, n_threads_of(n_cores, n_lanes), host_bytes});
  }
  return plans;
}

}  // namespace gyre::jobs
