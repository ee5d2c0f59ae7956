#pragma once

// How a FileJob is run: by `gyre prove`, and by a worker of a batch.

#include <mutex>

#include "gyre/jobs/device_worker.hpp"
#include "gyre/jobs/files/outputs.hpp"

namespace gyre::jobs {

Air load_air(const FileJob& job);
// The job's settings and its key. Settings that contradict the key are refused.
ProveOptions prove_options(const FileJob& job, const Air& air);
// Refuses an output that is one of the job's inputs or cannot be written. The guard that it returns
// can claim further outputs.
FileGuard claim_output(const FileJob& job, const Air& air);

// An Error as plain data.
struct Failure {
  ErrorCode code = ErrorCode::kInternal;
  std::string message;
  std::string stage;
  std::string device;
  bool is_fatal = false;  // The process that met it can no longer use its device.
  bool is_timeout = false;
};

// A worker's answer. It is plain data too, so that it can come from another process.
struct Reply {
  std::optional<Failure> failure;
  bool is_skipped = false;  // The proof was already there.
  std::string text;         // The JSON that describes the proof.
  std::vector<std::string> notes;

  // Of the exception that is being handled.
  static Reply of_current_error();
  // Throws an Error or a TimedOut. Neither is fatal, since a batch replaces the worker's process.
  void throw_failure() const;
};

// Runs FileJobs, here or elsewhere. It takes as many calls at once as it has slots.
class FileWorker : public Polymorphic {
 public:
  // Without a job it checks its health. It may throw a failure in place of returning it.
  virtual Reply run(const std::optional<FileJob>& job) = 0;
};

// Reads a job's files, proves it unless its receipt holds, and writes the proof and the receipt.
// Threads may share it.
class JobRunner {
 public:
  explicit JobRunner(DeviceWorker& worker) : worker_(worker) {}

  Reply run(const FileJob& job, const std::function<void(std::string_view stage)>& on_stage);

 private:
  struct Inputs;

  static constexpr size_t kKeptAirs = 16;

  Inputs read_inputs(const FileJob& job);

  DeviceWorker& worker_;
  std::mutex mutex_;
  // Files may change between jobs, so each job reads its AIR. It then takes an earlier Air of the
  // same path and checksum, since the lanes find their setups by the Air's address.
  Lru<std::pair<std::string, std::string>, Air> airs_{kKeptAirs};
};

}  // namespace gyre::jobs
