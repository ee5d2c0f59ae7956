#include "gyre/jobs/files/claims.hpp"

#include "gyre/base/fail.hpp"
#include "gyre/io/file.hpp"
#include "gyre/jobs/files/results.hpp"

namespace gyre::jobs {
namespace {

namespace fs = std::filesystem;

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

Claims::Claims(const JobFile& file, const JobKind& kind)
    : kind_(kind), is_stream_(file.is_stream()), knows_all_inputs_(!is_stream_) {
  guard_.protect(is_stream_ ? "/dev/stdin" : file.path);
  for (const std::string& input : kind.common_inputs()) guard_.protect(input);
}

void Claims::protect_inputs(const FileJob& job) {
  const std::scoped_lock lock(mutex_);
  if (is_stream_) guard_.forget_removed_inputs();
  guard_.protect_inputs(job);
  if (!job.knows_all_inputs) knows_all_inputs_ = false;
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

void Claims::claim_outputs(const FileJob& job, const std::string& owner) {
  const std::scoped_lock lock(mutex_);
  size_t n_claimed = 0;
  try {
    for (; n_claimed < job.outputs.size(); ++n_claimed) {
      const std::string& output = job.outputs[n_claimed];
      require_not_standard_output(output);
      guard_.require_not_an_input(output);
      if (!knows_all_inputs_ && holds_data(output) && !kind_.is_output(output)) {
        fail_possible_input(output, kind_.output_name());
      }
      guard_.claim(output, owner);
    }
  } catch (...) {
    while (n_claimed > 0) guard_.release(job.outputs[--n_claimed]);
    throw;
  }
}

void Claims::release(const FileJob& job) {
  const std::scoped_lock lock(mutex_);
  for (const std::string& output : job.outputs) guard_.release(output);
}

void Claims::require_not_an_input(const fs::path& output) {
  const std::scoped_lock lock(mutex_);
  guard_.require_not_an_input(output);
}

}  // namespace gyre::jobs
