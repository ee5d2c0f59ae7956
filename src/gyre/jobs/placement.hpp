#pragma once

// From a choice of devices, like "auto" or "gpu:0,2", to a batch's workers of whatever kind.

#include <future>

#include "gyre/jobs/scheduler.hpp"

namespace gyre::jobs {

// All that it takes to start one worker.
struct WorkerSpec {
  WorkerTraits traits;  // Its device is a choice for Device::open.
  uint32_t n_lanes = 1;
  uint32_t n_threads = 1;  // For uploading, or on the CPU for proving.
  // A host's only worker has no such bound, and may take whatever is free at the time.
  size_t most_host_bytes = SIZE_MAX;
};

// What the jobs of one kind ask of their workers.
struct JobDemands {
  // Whether a job keeps one core busy for longer than it does a GPU.
  bool is_bound_by_cores = false;
  uint32_t most_at_once = UINT32_MAX;  // On one worker.
  // Whether other code than Gyre's uses the GPU. A worker's process then sees no GPUs but its own.
  bool has_own_gpu_code = false;
};

// One of the processes that a launcher has started on a host.
struct HostShare {
  uint32_t index = 0;
  uint32_t n_processes = 1;
};

struct PlacementOptions {
  std::optional<uint32_t> n_workers;  // Of each process.
  std::optional<uint32_t> n_lanes;
  uint32_t n_ranks = 1;
  std::optional<size_t> budget_bytes;  // Of a rank.
  uint32_t n_cores = 1;                // Of this process.
  HostShare share;
  size_t host_bytes = SIZE_MAX;  // What is free for the workers of all the host's processes.
};

// `devices` have names like "cpu" and "gpu:1". A worker gets a GPU for each rank while they last,
// and by default there are as many workers as that allows. A host's processes take the workers by
// turns, and each gets at least one.
std::vector<WorkerSpec> place_workers(const std::vector<WorkerTraits>& devices,
                                      const PlacementOptions& options);

// The value of CUDA_VISIBLE_DEVICES that shows another process just a choice's usable GPUs.
std::string visible_devices_of(std::string_view choice);

// Places workers on the devices of a choice, and decides what follows when one fails to start.
class DeviceSelection {
 public:
  // It starts no GPU. The workers share the machine's free memory, up to `most_host_bytes`.
  DeviceSelection(std::string_view choice, const WorkerOptions& options, HostShare share,
                  size_t most_host_bytes = SIZE_MAX);

  const std::vector<WorkerSpec>& specs() const { return specs_; }
  const std::vector<std::string>& notes() const { return notes_; }

  void fit_slots(const JobDemands& demands);
  void add_notes(const std::vector<std::string>& notes);
  // Throws the error instead if the choice names the worker's device.
  void leave_out(const WorkerSpec& spec, const Error& error);
  // For when no worker has started. Under "auto" it turns to the CPU, and otherwise it throws.
  void fall_back();

 private:
  void place_on_cpu();

  std::string choice_;
  PlacementOptions options_;
  std::vector<WorkerSpec> specs_;
  std::vector<std::string> notes_;
  std::optional<Error> first_failure_;
};

template <class Worker>
struct WorkerSet {
  std::vector<std::unique_ptr<Worker>> workers;
  std::vector<WorkerTraits> traits;  // Of each.
  std::vector<std::string> notes;
};

// Calls `start(spec)` for all workers at once. It returns a pointer to a worker with `notes()`.
template <class Worker, class Start>
WorkerSet<Worker> start_workers(DeviceSelection selection, Start start) {
  WorkerSet<Worker> set;
  while (true) {
    const std::vector<WorkerSpec> specs = selection.specs();
    std::vector<decltype(std::async(start, specs[0]))> starts;
    starts.reserve(specs.size());
    for (const auto& spec : specs) starts.push_back(std::async(std::launch::async, start, spec));
    for (size_t i = 0; i < specs.size(); ++i) {
      try {
        auto worker = starts[i].get();
        selection.add_notes(worker->notes());
        set.workers.push_back(std::move(worker));
        set.traits.push_back(specs[i].traits);
      } catch (const Error& error) {
        selection.leave_out(specs[i], error);
      }
    }
    if (!set.workers.empty()) break;
    selection.fall_back();
  }
  set.notes = selection.notes();
  return set;
}

}  // namespace gyre::jobs
