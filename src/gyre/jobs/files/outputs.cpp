#include "gyre/jobs/files/outputs.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <system_error>
#include <utility>

#include "gyre/air/traces/trace_files.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/base/utility.hpp"

namespace gyre::jobs {

namespace fs = std::filesystem;

std::unique_lock<std::mutex> between_writes() {
  static std::mutex held_while_a_temporary_file_exists;
  return std::unique_lock(held_while_a_temporary_file_exists);
}

void exit_between_writes(int code) {
  between_writes().release();  // It stays locked.
  std::_Exit(code);
}

void write_output(const fs::path& path, std::string_view contents) {
  const io::FileToWrite file{path, contents};
  write_outputs({&file, 1});
}

void write_outputs(std::span<const io::FileToWrite> files) {
  // A pipe needs no temporary file, and may keep its writer waiting for ever.
  const bool has_pipe = std::ranges::any_of(files, [](const io::FileToWrite& file) {
    std::error_code absent;
    return fs::is_other(file.path, absent);
  });
  const std::unique_lock lock = has_pipe ? std::unique_lock<std::mutex>() : between_writes();
  io::write_files(files);
}

void require_writable_output(const fs::path& path) {
  const std::unique_lock lock = between_writes();
  io::require_writable(path);
}

bool is_standard_output(const fs::path& path) {
  struct stat file {};
  struct stat standard {};
  return stat(path.c_str(), &file) == 0 && fstat(STDOUT_FILENO, &standard) == 0 &&
         file.st_dev == standard.st_dev && file.st_ino == standard.st_ino;
}

FileGuard::FileGuard(std::string inputs_name) : inputs_name_(std::move(inputs_name)) {}

void FileGuard::protect(const fs::path& input) {
  // A terminal or a socket may well be both standard input and standard output.
  std::error_code absent;
  if (!fs::is_character_file(input, absent) && !fs::is_socket(input, absent)) inputs_.insert(input);
}

void FileGuard::protect_inputs(const FileJob& job) {
  for (const std::string& input : job.inputs) protect(input);
  for (const std::string& folder : job.trace_folders) trace_folders_.insert(folder);
}

void FileGuard::require_not_an_input(const fs::path& output) const {
  if (inputs_.contains(output)) {
    fail_input("the output {} is one of {}", io::display(output), inputs_name_);
  }
  const fs::path target = io::resolved(output);
  if (air::is_trace_name(target) && trace_folders_.contains(target.parent_path())) {
    fail_input("the output {} is one of {} by its name and its folder", io::display(output),
               inputs_name_);
  }
}

void FileGuard::claim(const fs::path& output, const std::string& owner) {
  if (io::resolved(output) == "/dev/null") return;
  require_not_an_input(output);
  if (const std::optional<std::string> other = outputs_.find(output)) {
    fail_input("the output {} is also that of {}", io::display(output), *other);
  }
  outputs_.insert(output, owner);
}

void FileGuard::release(const fs::path& output) { outputs_.erase(output); }

void FileGuard::forget_removed_inputs() {
  if (inputs_.size() + trace_folders_.size() <= 2 * n_kept_) return;
  inputs_.prune();
  trace_folders_.prune();
  n_kept_ = inputs_.size() + trace_folders_.size();
}

}  // namespace gyre::jobs
