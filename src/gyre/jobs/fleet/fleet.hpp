#pragma once

// This folder passes a batch's jobs to a fleet of workers, through NATS JetStream: see
// docs/guide/fleet.md, and docs/reference/queue.md for the messages. In a build without its
// libraries, each function here refuses.

#include <atomic>

#include "gyre/jobs/files/executor.hpp"
#include "gyre/jobs/processes/worker_process.hpp"

namespace gyre::jobs {

// Has the fleet prove the jobs of this file.
std::unique_ptr<Executor> queue_executor(const std::string& url, JobKind& kind, const JobFile& file,
                                         const Log& log);
// Takes the jobs of this file off the queue, and so stops those that are running.
void cancel_jobs(const std::string& url, JobKind& kind, const JobFile& file, const Log& log);

struct FleetWorkerOptions {
  std::string url;
  std::vector<std::string> roots;  // By default the working directory.
  std::optional<std::string> metrics_address;
  std::string choice;
  Schedule schedule = Schedule::kDynamic;
  ProcessOptions processes;  // Its `log` is given lines of JSON.
};

// Proves jobs from the queue. Once `drains` is set, it returns when those that it holds have ended.
// It throws if every device is retired.
void run_fleet_worker(JobKind& kind, const FleetWorkerOptions& options,
                      const std::atomic<bool>& drains);

}  // namespace gyre::jobs
