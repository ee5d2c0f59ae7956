#include "gyre/jobs/placement.hpp"

#include <algorithm>
#include <bit>
#include <span>

#include "gyre/base/fail.hpp"
#include "gyre/base/host_limits.hpp"
#include "gyre/base/threads.hpp"
#include "gyre/runtime/devices/choice.hpp"

namespace gyre::jobs {
namespace {

constexpr uint32_t kMostWorkers = 64;
constexpr uint32_t kMostLanes = 8;
// One lane uploads and one proves. The others keep the link busy, since a proof that runs beside an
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

uint32_t n_lanes_on(const std::string& device, const PlacementOptions& options) {
  // Each of several lanes holds a whole trace on one device, besides the memory of its proof.
  const bool allows_several = options.n_ranks == 1 && !options.budget_bytes;
  const uint32_t n_lanes =
      options.n_lanes.value_or(allows_several && device != "cpu" ? kGpuLanes : 1);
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

std::vector<WorkerSpec> place_workers(const std::vector<WorkerTraits>& devices,
                                      const PlacementOptions& options) {
  const size_t n_ranks = std::max(options.n_ranks, 1U);
  const size_t group_size = std::bit_floor(std::min(n_ranks, devices.size()));
  if (group_size == 0) fail_input("a batch needs at least one device");
  const auto n_groups = static_cast<uint32_t>(devices.size() / group_size);
  const auto [index, n_processes] = options.share;
  if (options.n_workers)
    require_range("the number of workers", *options.n_workers, 1, kMostWorkers);
  const uint32_t n_workers =
      options.n_workers ? *options.n_workers * n_processes : std::max(n_groups, n_processes);
  const uint32_t n_cores =
      options.n_cores / std::max(1U, n_of_every(n_processes, index, n_workers));
  std::vector<WorkerSpec> specs;
  for (uint32_t worker = index; worker < n_workers; worker += n_processes) {
    const uint32_t group = worker % n_groups;
    const uint32_t n_sharing = n_of_every(n_groups, group, n_workers);
    WorkerTraits traits = group_of(std::span(devices).subspan(group * group_size, group_size));
    traits.speed /= n_sharing;
    traits.free_bytes /= n_sharing;
    if (options.budget_bytes && *options.budget_bytes < traits.free_bytes / n_ranks) {
      traits.free_bytes = *options.budget_bytes * n_ranks;
    }
    const uint32_t n_lanes = n_lanes_on(traits.device, options);
    traits.n_slots = n_lanes + kSlotsOutsideLanes;
    traits.host_bytes = options.host_bytes / n_workers;
    specs.push_back({traits, n_lanes, n_threads_of(n_cores, n_lanes),
                     n_workers == 1 ? SIZE_MAX : traits.host_bytes});
  }
  return specs;
}

std::string visible_devices_of(std::string_view choice) {
  return runtime::visible_devices(survey_gpus(choice).usable());
}

DeviceSelection::DeviceSelection(std::string_view choice, const WorkerOptions& options,
                                 HostShare share, size_t most_host_bytes)
    : choice_(choice),
      options_{.n_workers = options.n_workers,
               .n_lanes = options.n_lanes,
               .n_ranks = options.device.n_ranks,
               .budget_bytes = options.device.memory_bytes,
               .n_cores = current_share().n_threads,
               .share = share,
               .host_bytes = std::min(free_machine_bytes(), most_host_bytes)} {
  if (choice == "cpu") {
    place_on_cpu();
    return;
  }
  const Topology topology = survey_gpus(choice);
  std::vector<WorkerTraits> gpus;
  for (const GpuInfo& gpu : topology.gpus) {
    const WorkerTraits traits{fmt::format("gpu:{}", gpu.ordinal), gpu.speed, gpu.free_bytes};
    if (gpu.fault.empty()) {
      gpus.push_back(traits);
    } else {
      leave_out({traits}, Error(ErrorCode::kDevice, gpu.fault));
    }
  }
  if (topology.gpus.empty()) first_failure_ = Error(ErrorCode::kDevice, topology.why_empty);
  if (gpus.empty()) {
    fall_back();
  } else {
    specs_ = place_workers(gpus, options_);
  }
}

void DeviceSelection::place_on_cpu() {
  choice_ = "cpu";
  // A core's speed, where an H100's is 1. It matters only in a batch over hosts that differ.
  constexpr double kSpeedOfCore = 0.002;
  const double speed = kSpeedOfCore * std::max(options_.n_cores, 1U) * options_.share.n_processes;
  specs_ = place_workers(
      {{.device = choice_, .speed = speed, .free_bytes = options_.host_bytes, .is_cpu = true}},
      options_);
}

void DeviceSelection::fit_slots(const JobDemands& demands) {
  for (WorkerSpec& spec : specs_) {
    uint32_t& n_slots = spec.traits.n_slots;
    // A prover on the CPU needs every core itself.
    if (demands.is_bound_by_cores && !spec.traits.is_cpu)
      n_slots = std::max(n_slots, spec.n_threads);
    n_slots = std::min(n_slots, demands.most_at_once);
  }
}

void DeviceSelection::add_notes(const std::vector<std::string>& notes) {
  for (const std::string& note : notes) {
    if (std::ranges::count(notes_, note) == 0) notes_.push_back(note);
  }
}

void DeviceSelection::leave_out(const WorkerSpec& spec, const Error& error) {
  const runtime::Choice choice(choice_);
  if (choice.is_cpu() || choice.names_gpus() || is_bad_input(error)) throw Error(error);
  if (!first_failure_) first_failure_ = error;
  add_notes({fmt::format("{} is left out: {}", spec.traits.device, error.what())});
}

void DeviceSelection::fall_back() {
  const std::string cause = first_failure_ ? first_failure_->what() : "";
  if (choice_ != "auto") fail(ErrorCode::kDevice, "no GPU starts: {}", cause);
  notes_ = {"no GPU is used: " + cause};
  place_on_cpu();
}

}  // namespace gyre::jobs
