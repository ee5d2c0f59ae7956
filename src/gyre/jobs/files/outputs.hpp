#pragma once

// How the program writes files, so that neither a slip of the user's nor a signal costs any data.

#include <filesystem>
#include <mutex>
#include <string>
#include <vector>

#include "gyre/io/file.hpp"
#include "gyre/jobs/files/job_kind.hpp"

namespace gyre::jobs {

// No output has a temporary file for as long as the result is held. Take it to end the process.
std::unique_lock<std::mutex> between_writes();
[[noreturn]] void exit_between_writes(int code = 3);

// As io::write_file, but `between_writes` waits until the temporary file is gone.
void write_output(const std::filesystem::path& path, std::string_view contents);
// Likewise for io::write_files and io::require_writable.
void write_outputs(std::span<const io::FileToWrite> files);
void require_writable_output(const std::filesystem::path& path);

bool is_standard_output(const std::filesystem::path& path);

// Keeps a command's outputs off its inputs and off each other, under whatever names they go. Every
// command that writes a file asks it first.
class FileGuard {
 public:
  // Messages call the inputs `inputs_name`.
  explicit FileGuard(std::string inputs_name = "the inputs");

  void protect(const std::filesystem::path& input);
  // All that the job reads, and any file that would become one of its traces.
  void protect_inputs(const FileJob& job);

  void require_not_an_input(const std::filesystem::path& output) const;
  // Also refuses a file that has been claimed. `owner` is what a later message says it is for.
  void claim(const std::filesystem::path& output, const std::string& owner);
  void release(const std::filesystem::path& output);

  // So that an endless stream of jobs, whose files are removed as it goes, does not fill the
  // memory. On average it takes constant time for each input.
  void forget_removed_inputs();

 private:
  std::string inputs_name_;
  io::FileSet inputs_;
  io::FileSet trace_folders_;
  io::FileSet outputs_;
  size_t n_kept_ = 0;
};

}  // namespace gyre::jobs
