#include "gyre/jobs/files/claims.hpp"

#include "gyre/air/file_frame.hpp"
#include "gyre/air/parse/air_file.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/io/file.hpp"
#include "gyre/jobs/files/results.hpp"

namespace gyre::jobs {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMostKnownAirs = 1024;

void require_not_standard_output(const fs::path& output) {
  if (is_standard_output(output) && io::resolved(output) != "/dev/null") {
    fail_input("the output {} is standard output, which has the results", io::display(output));
  }
}

bool holds_data(const fs::path& path) {
  std::error_code absent;
  return fs::is_regular_file(path, absent) && !fs::is_empty(path, absent);
}

[[noreturn]] void fail_possible_input(const fs::path& output, std::string_view kind) {
  fail_input("the output {} holds no {}, and may be another job's input; remove it first",
             io::display(output), kind);
}

}  // namespace

Claims::Claims(const JobFile& file) : is_stream_(file.is_stream()), knows_all_inputs_(!is_stream_) {
  guard_.protect(is_stream_ ? "/dev/stdin" : file.path);
  if (file.defaults.key) guard_.protect(*file.defaults.key);
  if (file.defaults.settings.params) guard_.protect(*file.defaults.settings.params);
}

std::vector<fs::path> Claims::fixed_files(const std::string& air_path) {
  std::error_code error;
  KnownAir now{fs::last_write_time(air_path, error), fs::file_size(air_path, error)};
  if (error) return {};  // Also for a pipe, which only the job may read.
  if (const auto known = airs_.find(air_path); known != airs_.end() &&
                                               known->second.written == now.written &&
                                               known->second.size_bytes == now.size_bytes) {
    return known->second.fixed_files;
  }
  try {
    now.fixed_files = fixed_files_of(air::load_air(air_path));
  } catch (const Error&) {
    knows_all_inputs_ = false;
  }
  if (airs_.size() == kMostKnownAirs) airs_.clear();
  return (airs_[air_path] = std::move(now)).fixed_files;
}

void Claims::protect_inputs(const FileJob& job) {
  const std::scoped_lock lock(mutex_);
  if (is_stream_) guard_.forget_removed_inputs();
  guard_.protect_inputs(job, fixed_files(job.air));
}

void Claims::note_unknown_inputs() {
  const std::scoped_lock lock(mutex_);
  knows_all_inputs_ = false;
}

void Claims::claim_report(const fs::path& report) {
  require_not_standard_output(report);
  const std::scoped_lock lock(mutex_);
  guard_.claim(report, "--report");
  if (!knows_all_inputs_ && holds_data(report) && !holds_report(report)) {
    fail_possible_input(report, "report");
  }
}

void Claims::claim_proof(const fs::path& output, const std::string& owner) {
  require_not_standard_output(output);
  const std::scoped_lock lock(mutex_);
  guard_.require_not_an_input(output);
  if (!knows_all_inputs_ && holds_data(output) &&
      air::kind_of_file(output) != air::FileKind::kProof) {
    fail_possible_input(output, "proof");
  }
  guard_.claim(output, owner);
}

void Claims::release(const fs::path& output) {
  const std::scoped_lock lock(mutex_);
  guard_.release(output);
}

void Claims::require_not_an_input(const fs::path& output) {
  const std::scoped_lock lock(mutex_);
  guard_.require_not_an_input(output);
}

}  // namespace gyre::jobs
