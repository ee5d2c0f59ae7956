#pragma once

// This folder is a batch whose jobs come from a JobFile and leave their proofs in files. It prints
// nothing, and knows neither what its jobs prove nor where its workers run.

#include "gyre/jobs/files/claims.hpp"
#include "gyre/jobs/files/executor.hpp"

namespace gyre::jobs {

class FileBatch {
 public:
  // Called in the jobs' order, on one thread, with the path of the job's proof if it has one.
  using OnResult = std::function<void(const Json& result, const std::string& output)>;

  // Makes the quick checks, so that a wrong call is refused before any worker starts.
  FileBatch(JobKind& kind, JobFile file, std::optional<std::string> report_path, Log log);

  // Returns at the end of the file, and says whether every job has its proof. A stream also ends
  // once every worker is retired. Only a verdict gives exit code 1, so after its summary and its
  // report it throws for any other failure.
  bool run(std::unique_ptr<Executor> given, const OnResult& on_result);

 private:
  struct OpenJob;

  void dispatch(Executor& executor, InOrder& in_order, const OnResult& on_result);
  void summarize(const BatchReport& report);
  void read(OpenJob& open, const JobLine& line);
  void close(const OpenJob& open, const OnResult& on_result);

  JobKind& kind_;
  JobFile file_;
  std::optional<std::string> report_path_;
  Log log_;
  LineReader reader_{file_};
  Claims claims_{file_, kind_};
  size_t n_refused_ = 0;
  size_t n_skipped_ = 0;
  ErrorCode gravest_ = ErrorCode::kUnsatisfied;
};

}  // namespace gyre::jobs
