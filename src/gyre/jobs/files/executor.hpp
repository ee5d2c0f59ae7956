#pragma once

#include "gyre/jobs/files/job_kind.hpp"
#include "gyre/jobs/files/results.hpp"

namespace gyre::jobs {

using FileWorkers = WorkerSet<FileWorker>;
// Takes a line for the user, from any thread.
using Log = std::function<void(const std::string& message)>;

// How a job has ended.
struct Outcome {
  Json result;  // Without the job's label.
  std::optional<ErrorCode> failure;
  std::vector<std::string> notes;

  static Outcome of_refusal(const Error& error);
};

// Called once, on any thread. It must be quick, and neither throw nor call the executor.
using OnOutcome = std::function<void(Outcome)>;

// Where a batch's jobs are proved. When it is destroyed, it gives no more outcomes.
class Executor : public Polymorphic {
 public:
  virtual void submit(const JobLine& line, const FileJob& job, OnOutcome on_outcome) = 0;
  virtual bool has_workers() const = 0;
  // Once every job has its outcome.
  virtual BatchReport finish() = 0;
};

// Proves on workers that this process has started, and tries a job again after a fault.
class LocalExecutor final : public Executor {
 public:
  LocalExecutor(const FileWorkers& workers, Schedule schedule, const Log& log);

  void submit(const FileJob& job, const Gate& gate, OnOutcome on_outcome);
  void submit(const JobLine& /*line*/, const FileJob& job, OnOutcome on_outcome) override {
    submit(job, {}, std::move(on_outcome));
  }
  bool has_workers() const override { return dispatcher_.has_workers(); }
  BatchReport finish() override { return dispatcher_.finish(); }

 private:
  const FileWorkers& workers_;
  Dispatcher dispatcher_;
};

}  // namespace gyre::jobs
