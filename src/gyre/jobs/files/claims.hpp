#pragma once

#include <filesystem>
#include <mutex>

#include "gyre/jobs/files/outputs.hpp"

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

}  // namespace gyre::jobs
