#pragma once

// From the flags of devices and workers to the API's objects.

#include <future>

#include "gyre/base/threads.hpp"
#include "gyre/cli/arguments.hpp"
#include "gyre/gyre.hpp"

namespace gyre::cli {

WorkerOptions worker_options(const Arguments& arguments, Compilation by_default);
Schedule schedule_of(const Arguments& arguments);

// Says on standard error which device it is.
Device open_device(const Arguments& arguments, Compilation by_default);

// CUDA makes eight work queues by default, and those beyond one rank's streams cost a fifth of a
// short command. Call it before CUDA starts, and while no other thread reads the environment.
void shorten_gpu_start();

// The same for one job. A GPU takes a quarter of a second to start, so it does that while the job's
// traces are read.
class DeviceForJob {
 public:
  explicit DeviceForJob(const Arguments& arguments);

  // Whether the device opens beside the caller's work, until `take`.
  bool is_early() const { return early_.valid(); }
  // For that work.
  ResourceShare share_meanwhile() const;

  // Packed ones, unless the job is known not to run on one GPU.
  Traces load_traces(const Air& air) const;

  // With `--device auto` and no `--ranks` it takes as many GPUs as suit the job.
  Device take(const Air& air, const Traces& traces, const ProveOptions& options);

 private:
  const Arguments& arguments_;
  std::shared_future<Device> early_;
};

}  // namespace gyre::cli
