#pragma once

// This folder is a batch whose jobs come from a JobFile and leave their proofs in files. It prints
// nothing, and does not know where its workers run.

#include <filesystem>
#include <map>
#include <mutex>
#include <vector>

#include "gyre/jobs/files/outputs.hpp"
#include "gyre/jobs/files/results.hpp"
#include "gyre/jobs/files/worker.hpp"

namespace gyre::jobs {

// Keeps the jobs of a batch, and its report, from writing over each other's proofs and inputs. A
// job *claims* its output before it starts. Threads may share this.
class Claims {
 public:
  explicit Claims(const JobFile& file);

  // No later claim may take what this job reads. It loads the AIR, to find the fixed columns.
  void protect_inputs(const FileJob& job);
  // For a line that is no job, and so may have been meant to read anything.
  void note_unknown_inputs();

  // Both throw if the file is taken. While some inputs are unknown, an output replaces only a file
  // of its own kind.
  void claim_report(const std::filesystem::path& report);
  void claim_proof(const std::filesystem::path& output, const std::string& owner);
  void release(const std::filesystem::path& output);

  // A stream names its inputs after the report has been claimed.
  void require_not_an_input(const std::filesystem::path& output);

 private:
  struct KnownAir {
    std::filesystem::file_time_type written;
    uintmax_t size_bytes = 0;
    std::vector<std::filesystem::path> fixed_files;
  };

  // Empty if the AIR cannot be loaded. Its job then fails in its turn.
  std::vector<std::filesystem::path> fixed_files(const std::string& air_path);

  std::mutex mutex_;
  bool is_stream_;
  bool knows_all_inputs_;
  FileGuard guard_{"the batch's inputs"};
  std::map<std::string, KnownAir> airs_;
};

using FileWorkers = WorkerSet<FileWorker>;
// Takes a line for the user, from any thread.
using Log = std::function<void(const std::string& message)>;

class FileBatch {
 public:
  // Called in the jobs' order, on one thread, with the path of the job's proof if it has one.
  using OnResult =
      std::function<void(const Json& result, const Ending& ending, const std::string& output)>;

  // Makes the quick checks, so that a wrong call is refused before any worker starts.
  FileBatch(JobFile file, std::optional<std::string> report_path, Log log);

  // Returns at the end of the file. A stream also ends once every worker is retired.
  BatchReport run(const FileWorkers& workers, Schedule schedule, const OnResult& on_result);
  size_t n_skipped() const { return n_skipped_; }

  // Does nothing without a `report_path`.
  void write_report(const BatchReport& report);

 private:
  struct OpenJob;

  void read(OpenJob& open, const JobLine& line);
  void close(const OpenJob& open, const Ending& ending, const OnResult& on_result);

  JobFile file_;
  std::optional<std::string> report_path_;
  Log log_;
  LineReader reader_{file_};
  Claims claims_{file_};
  size_t n_skipped_ = 0;
};

}  // namespace gyre::jobs
