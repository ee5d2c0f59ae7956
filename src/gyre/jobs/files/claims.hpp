#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <mutex>
#include <vector>

#include "gyre/jobs/files/outputs.hpp"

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

}  // namespace gyre::jobs
