#pragma once

// This folder is a batch whose jobs come from a JobFile and leave their proofs in files. It prints
// nothing, and knows neither what its jobs prove nor where its workers run.

#include <filesystem>
#include <mutex>
#include <vector>

#include "gyre/jobs/files/outputs.hpp"
#include "gyre/jobs/files/results.hpp"

namespace gyre::jobs {

// Keeps the jobs of a batch, and its report, from writing over each other's proofs and inputs. A
// job *claims* its output before it starts. Threads may share this.
class Claims {
 public:
  Claims(const JobFile& file, const JobKind& kind);

  // No later claim may take what this job reads.
  void protect_inputs(const FileJob& job);
  // For a line that is no job, and so may have been meant to read anything.
  void note_unknown_inputs();

  // Both throw if the file is taken. While some inputs are unknown, an output replaces only a file
  // of its own kind.
  void claim_report(const std::filesystem::path& report);
  void claim_outputs(const FileJob& job, const std::string& owner);
  void release(const FileJob& job);

  // A stream names its inputs after the report has been claimed.
  void require_not_an_input(const std::filesystem::path& output);

 private:
  const JobKind& kind_;
  std::mutex mutex_;
  bool is_stream_;
  bool knows_all_inputs_;
  FileGuard guard_{"the batch's inputs"};
};

using FileWorkers = WorkerSet<FileWorker>;
// Takes a line for the user, from any thread.
using Log = std::function<void(const std::string& message)>;

class FileBatch {
 public:
  // Called in the jobs' order, on one thread, with the path of the job's proof if it has one.
  using OnResult = std::function<void(const Json& result, const std::string& output)>;

  // Makes the quick checks, so that a wrong call is refused before any worker starts.
  FileBatch(JobKind& kind, JobFile file, std::optional<std::string> report_path, Log log);

  // Returns at the end of the file, and says whether every job has its proof. A stream also ends
  // once every worker is retired. Only a verdict gives exit code 1, so after its summary and its
  // report it throws for any other failure.
  bool run(const FileWorkers& workers, Schedule schedule, const OnResult& on_result);

 private:
  struct OpenJob;

  BatchReport dispatch(const FileWorkers& workers, Schedule schedule, const OnResult& on_result);
  void summarize(const BatchReport& report);
  void read(OpenJob& open, const JobLine& line);
  void close(const OpenJob& open, const Ending& ending, const OnResult& on_result);

  JobKind& kind_;
  JobFile file_;
  std::optional<std::string> report_path_;
  Log log_;
  LineReader reader_{file_};
  Claims claims_{file_, kind_};
  size_t n_skipped_ = 0;
  ErrorCode gravest_ = ErrorCode::kUnsatisfied;
};

}  // namespace gyre::jobs
