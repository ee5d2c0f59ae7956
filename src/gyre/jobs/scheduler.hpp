#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "gyre/api/batch.hpp"

namespace gyre::jobs {

// What the scheduler knows of a worker. Workers that share hardware each have a part of its speed
// and its memory.
struct WorkerTraits {
  std::string device;
  double speed = 1;
  size_t free_bytes = 0;  // On the device.
  uint32_t n_slots = 1;   // Jobs that it can hold at once, in their different phases.
  bool is_cpu = false;    // Then the traces that it reads take the same memory as its proofs.
  size_t host_bytes = SIZE_MAX;  // Where the traces of the jobs that it holds lie.
};

// Decides which job runs where, and what follows a failure. It has no threads and no clock.
//
// It places a job before the job's files are read, so it knows only the bytes of the traces. Those
// are a lower bound on what a proof takes. The worker asks the planner for the true figure.
class Scheduler {
 public:
  using JobId = uint64_t;  // Lower ones start first.

  static constexpr size_t kMostAttempts = 3;
  // A worker is suspect when this many jobs have failed on it with no proof between them. A job
  // that fails again counts once, and so do jobs that fail together. The jobs may be to blame, so
  // the worker is retired only if it then fails a health check, or if other devices prove them.
  static constexpr size_t kMostStrikes = 3;

  enum class Outcome {
    kProved,
    kUntried,  // It ended in a way that says nothing of the device, such as by a bad input.
    kOutOfMemory,
    kFault,
    kFatalFault,  // The worker can do no more.
    kTimedOut,  // As kFault, but a faster device's proof of the job is not held against the worker.
  };

  struct Start {
    JobId job = 0;
    size_t worker = 0;
  };

  Scheduler(Schedule schedule, const std::vector<WorkerTraits>& workers);

  void add(JobId id, size_t trace_bytes);
  // Nothing if no job can start until another finishes.
  std::optional<Start> start_next();
  // Returns whether the job will run again. It then has its worker to itself, so that a second
  // failure can be blamed on the job, and costs no other job an attempt.
  bool finish(JobId id, Outcome outcome);
  // A suspect worker takes no more jobs. Returns one that has finished those it had, and whose
  // health is to be checked now.
  std::optional<size_t> start_health_check();
  void finish_health_check(size_t worker, bool is_passed);
  // Once every worker is retired, removes the jobs that wait.
  std::vector<JobId> take_stranded();

  size_t n_running(size_t worker) const { return workers_[worker].n_running; }
  bool is_retired(size_t worker) const { return workers_[worker].is_retired; }
  bool has_workers() const;
  bool is_checking_health() const;

 private:
  // Jobs that fail together on one worker, as when its process dies.
  struct Incident {
    size_t worker = 0;
    uint64_t number = 0;
  };

  struct Job {
    size_t trace_bytes = 0;
    std::optional<size_t> worker;  // Where it must run, or runs.
    std::vector<size_t> failed_on;
    uint64_t n_incidents_before = 0;  // Its worker's, when it started.
    std::vector<Incident> incidents;
    bool was_shared = false;  // Whether this attempt has shared its worker with another job.
    bool has_timed_out = false;

    bool runs_alone() const { return !failed_on.empty(); }
  };

  struct Worker : WorkerTraits {
    size_t n_running = 0;
    size_t held_bytes = 0;
    bool is_taken_whole = false;
    double assigned_bytes = 0;
    uint64_t n_incidents = 0;
    std::vector<JobId> strikes;
    // For each incident since its last proof, the jobs that no other device has yet proved.
    std::map<uint64_t, size_t> n_unproved;
    bool is_being_checked = false;
    bool is_retired = false;

    bool is_suspect() const { return strikes.size() >= kMostStrikes; }
  };

  // The first worker in service that has the least cost. A worker without a cost is ruled out.
  template <class CostOf>
  std::optional<size_t> cheapest(CostOf cost_of) const;

  bool fits(const Job& job, size_t worker) const;
  bool has_room(const Job& job, size_t worker) const;
  double load_with_one_more(size_t worker) const;
  size_t n_failures_on_device(const Job& job, size_t worker) const;

  std::optional<size_t> assign(const Job& job);
  std::optional<size_t> worker_for_retry(const Job& job) const;
  std::optional<size_t> worker_after_running_out(const Job& job, size_t worker) const;
  void note_sharing(size_t worker);
  void strike(size_t worker, JobId id, Job& job);
  void judge_incidents(const Job& job, std::optional<size_t> proved_on);
  void retire(size_t worker);

  Schedule schedule_;
  std::vector<Worker> workers_;
  std::map<JobId, Job> waiting_;
  std::map<JobId, Job> running_;
  size_t next_turn_ = 0;
};

}  // namespace gyre::jobs
