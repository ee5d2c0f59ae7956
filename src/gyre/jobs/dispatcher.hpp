#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>

#include "gyre/base/error.hpp"
#include "gyre/base/timer.hpp"
#include "gyre/jobs/report.hpp"
#include "gyre/jobs/scheduler.hpp"

namespace gyre::jobs {

struct Ending {
  // After faults alone, it has the first one's code, cause, stage and device.
  std::optional<Error> error;
  uint32_t n_attempts = 0;
  std::vector<Error> faults;
};

// What an attempt throws when it is ended for taking too long.
struct TimedOut : Error {
  explicit TimedOut(const Error& error) : Error(error) {}
};

struct Task {
  size_t need_bytes = 0;
  // One attempt, on a thread of that worker's. Returns whether it made a proof, or throws.
  std::function<bool(size_t worker)> attempt;
  // Called in the tasks' order, on one thread. What it throws ends the batch.
  std::function<void(const Ending&)> report;
};

// Runs tasks as a Scheduler decides, with a thread for each slot of each worker.
class Dispatcher {
 public:
  // Tasks between being submitted and being reported. It bounds a long-lived batch's memory.
  static constexpr size_t kMostOpenTasks = 4096;

  // `on_retirement` must be quick, and must not call the dispatcher. `check_health` has an idle
  // worker prove a small job that is known to be good, and throws if it cannot. Without it a worker
  // is retired as soon as it is suspect.
  Dispatcher(Schedule schedule, const std::vector<WorkerTraits>& workers,
             std::function<void(size_t worker)> on_retirement = {},
             std::function<void(size_t worker)> check_health = {});
  // Drops the tasks that have not started, and waits for the others.
  ~Dispatcher();

  // These three throw what a report has thrown. The first two wait while too many tasks are open.
  void submit(Task task);
  // For a task that fails before any attempt, and is still reported in its turn.
  void refuse(Task task, const Error& error);
  BatchReport finish();

  bool has_workers() const;
  // Of the tasks that have failed: the machine's failure before a wrong input, and either before
  // kUnsatisfied.
  std::optional<ErrorCode> gravest_failure() const;

 private:
  using JobId = Scheduler::JobId;

  struct Entry {
    Task task;
    Ending ending;
    bool has_ended = false;
  };

  struct Worker {
    std::deque<JobId> started;
    bool is_due_for_check = false;
    std::optional<Error> last_fault;
    Timer busy;
    std::condition_variable_any has_work;
  };

  JobId admit(std::unique_lock<std::mutex>& lock, Task task);
  void start_tasks();
  void end(JobId id, std::optional<Error> error);
  void note_retirements();
  void settle(JobId id, size_t worker, Scheduler::Outcome outcome,
              const std::optional<Error>& error);
  // These two let go of the lock while the worker works.
  void attempt_next(std::unique_lock<std::mutex>& lock, size_t worker);
  void run_health_check(std::unique_lock<std::mutex>& lock, size_t worker);
  void serve(const std::stop_token& stop, size_t worker);
  void report_in_order(const std::stop_token& stop);

  std::function<void(size_t worker)> on_retirement_;
  std::function<void(size_t worker)> check_health_;
  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  Scheduler scheduler_;
  std::vector<Worker> workers_;
  std::map<JobId, Entry> open_;
  JobId n_submitted_ = 0;
  Timer since_first_task_;
  BatchReport report_;
  std::optional<ErrorCode> gravest_failure_;
  std::optional<Error> retiring_fault_;
  std::exception_ptr report_failure_;
  std::vector<std::jthread> threads_;  // Last, so that they end first.
};

}  // namespace gyre::jobs
