#pragma once

// This folder proves many independent jobs over many devices: see docs/guide/batch.md.
//
//   job      One proof to be made. Each try at it is an *attempt*.
//   worker   One device, or one group of GPUs, that takes jobs (device_worker.hpp).
//   slot     A worker's room for one job, from reading the traces to writing the proof.
//   lane     A worker's room for one job on the device itself, with its own streams and memory
//   pool. fault    A failed attempt that is not the fault of the job's inputs.
//
// placement.hpp turns a choice of devices into workers. The Scheduler decides where each job runs
// and when it runs again, and the Dispatcher carries that out on threads. `prove_batch` uses no
// more than this. files/ adds jobs that are lines of JSON and name files, air/ those of `gyre`, and
// processes/ runs their workers in child processes and on other hosts. fleet/ passes them through a
// queue.

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>

#include "gyre/base/timer.hpp"
#include "gyre/jobs/scheduler.hpp"

namespace gyre::jobs {

// How a job has ended, after all its attempts.
struct Ending {
  // If every attempt met a fault, this has the first one's code, cause, stage and device.
  std::optional<Error> error;
  uint32_t n_attempts = 0;
  std::vector<Error> faults;
};

using OnEnd = std::function<void(Ending)>;

// What an attempt throws when it is ended for taking too long.
struct TimedOut : Error {
  explicit TimedOut(const Error& error) : Error(error) {}
};

// Runs jobs as a Scheduler decides, with a thread for each slot of each worker. `on_end` and
// `on_retirement` are called under its lock, so they must be quick, and neither throw nor call it.
class Dispatcher {
 public:
  struct Job {
    size_t trace_bytes = 0;
    // Runs on a thread of that worker's. Returns whether it made a proof, or throws.
    std::function<bool(size_t worker)> attempt;
    OnEnd on_end;  // Called once, as soon as the job has ended.
  };

  // `check_health` has an idle worker prove a small job that is known to be good, and throws if it
  // cannot. Without it a worker is retired as soon as it is suspect.
  Dispatcher(Schedule schedule, const std::vector<WorkerTraits>& workers,
             std::function<void(size_t worker)> on_retirement = {},
             std::function<void(size_t worker)> check_health = {});
  // Drops the jobs that have not started, and waits for the others.
  ~Dispatcher();

  void submit(Job job);
  // Waits until every job has ended.
  BatchReport finish();

  bool has_workers() const;

 private:
  using JobId = Scheduler::JobId;

  struct Entry {
    Job job;
    Ending ending;
  };

  struct Worker {
    std::deque<JobId> started;
    bool is_due_for_check = false;
    std::optional<Error> last_fault;
    Timer busy;
    std::condition_variable_any has_work;
  };

  void start_jobs();
  void end(JobId id, std::optional<Error> error);
  void note_retirements();
  void settle(JobId id, size_t worker, Scheduler::Outcome outcome,
              const std::optional<Error>& error);
  // These two let go of the lock while the worker works.
  void attempt_next(std::unique_lock<std::mutex>& lock, size_t worker);
  void run_health_check(std::unique_lock<std::mutex>& lock, size_t worker);
  void serve(const std::stop_token& stop, size_t worker);

  std::function<void(size_t worker)> on_retirement_;
  std::function<void(size_t worker)> check_health_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  Scheduler scheduler_;
  std::vector<Worker> workers_;
  std::map<JobId, Entry> open_;
  JobId n_submitted_ = 0;
  Timer since_first_job_;
  BatchReport report_;
  std::optional<Error> retiring_fault_;
  std::vector<std::jthread> threads_;  // Last, so that they end first.
};

// Reports jobs in the order of their submission, on a thread of its own, whatever order they end
// in. It must outlive the dispatcher. A report may be slow, and both methods throw what one threw.
class InOrder {
 public:
  // This bounds the memory of a long-lived batch.
  static constexpr size_t kMostUnreported = 4096;

  // Gives the next job its place, and returns its `on_end`. Waits while too many are unreported.
  OnEnd reserve(OnEnd report);
  // Waits until every job has been reported.
  void finish();

 private:
  struct Place {
    OnEnd report;
    std::optional<Ending> ending;
  };

  void report_until(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Place> places_;
  std::exception_ptr failure_;
  std::jthread reporter_{[this](const std::stop_token& stop) { report_until(stop); }};
};

}  // namespace gyre::jobs
