#pragma once

// What a batch knows of the jobs that it runs. A JobKind says what their lines mean and how they
// are proved: air/ has that of `gyre batch`, and other programs give theirs through capi/batch.h.

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gyre/base/utility.hpp"
#include "gyre/jobs/files/job_file.hpp"
#include "gyre/jobs/placement.hpp"

namespace gyre::jobs {

// One proof, from files to files. It is plain data, so any process that sees the files can run it.
struct FileJob {
  std::string body;                  // Only its kind reads this.
  std::vector<std::string> outputs;  // The proof comes first.
  std::vector<std::string> inputs;
  std::vector<std::string> trace_folders;  // Any file there with a trace's name is an input too.
  bool knows_all_inputs = true;
  size_t trace_bytes = 0;  // A lower bound on the memory that its proof takes.
  Roots roots;
};

// Refuses a job that has a file or a receipt outside its roots.
void require_within_roots(const FileJob& job);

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

using OnStage = std::function<void(std::string_view stage)>;

// Has a device in this process. It takes as many calls at once as its worker has slots.
class JobRunner : public Polymorphic {
 public:
  // The text describes the device.
  virtual Reply introduction() const = 0;
  // Proves the job unless its receipts hold, and writes its outputs and their receipts.
  virtual Reply run(const FileJob& job, const OnStage& on_stage) = 0;
  // Throws unless the device proves a small job that is known to be good.
  virtual void check_health() = 0;
};

class JobKind : public Polymorphic {
 public:
  // Files that the call names for all its jobs.
  virtual std::vector<std::string> common_inputs() const = 0;
  // `line` has passed `file.parse`. One thread calls this, and may do so twice for a line. It opens
  // nothing outside the file's roots.
  virtual FileJob read(const JobFile& file, const JobLine& line) = 0;
  // A line that means the same to a worker that was not given this call's flags.
  virtual std::string with_defaults(const JobFile& file, const JobLine& line) = 0;
  // Which workers of a fleet take its jobs.
  virtual std::string program() const = 0;
  // Whether the file is such as a job writes, and so is not what some other job is to read.
  virtual bool is_output(const std::filesystem::path& path) const = 0;
  // What messages call such a file.
  virtual std::string_view output_name() const = 0;
  virtual JobDemands demands() const = 0;
  virtual std::unique_ptr<JobRunner> open(const WorkerSpec& spec, const DeviceOptions& options) = 0;
};

// Says whether a job may go on, as each stage begins. A job writes nothing without its answer, but
// does not wait for the others.
using Gate = std::function<bool(std::string_view stage)>;

// Runs FileJobs, here or elsewhere. It takes as many calls at once as it has slots.
class FileWorker : public Polymorphic {
 public:
  // Without a job it checks its health. It may throw a failure in place of returning it. The gate
  // may be empty, and must be for a worker on another host.
  virtual Reply run(const std::optional<FileJob>& job, const Gate& gate) = 0;
};

}  // namespace gyre::jobs
