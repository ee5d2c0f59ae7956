#pragma once

// This folder is a batch whose jobs come from a JobFile and leave their proofs in files. It prints
// nothing, and does not know where its workers run.

#include "gyre/jobs/files/claims.hpp"
#include "gyre/jobs/files/results.hpp"
#include "gyre/jobs/files/worker.hpp"

namespace gyre::jobs {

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
