#include "gyre/jobs/files/file_batch.hpp"

#include "gyre/air/file_frame.hpp"
#include "gyre/air/parse/air_file.hpp"
#include "gyre/air/traces/trace_files.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/io/file.hpp"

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

// Without reading them. A table takes about as many bytes in its file as in memory.
size_t trace_bytes_in(const fs::path& folder) {
  size_t n_bytes = 0;
  std::error_code error;
  for (const fs::path& path : io::list_folder(folder, error)) {
    std::error_code unreadable;
    const size_t size = air::is_trace_name(path) ? fs::file_size(path, unreadable) : 0;
    if (!unreadable) n_bytes += size;
  }
  return n_bytes;
}

Reply run_on(FileWorker& worker, const std::optional<FileJob>& job) {
  Reply reply = worker.run(job);
  reply.throw_failure();
  return reply;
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

struct FileBatch::OpenJob {
  uint32_t line = 0;
  Json label;
  FileJob job;  // Empty unless it has claimed its output.
  Reply reply;
};

FileBatch::FileBatch(JobFile file, std::optional<std::string> report_path, Log log)
    : file_(std::move(file)), report_path_(std::move(report_path)), log_(std::move(log)) {
  for (const JobLine& line : reader_.lines()) {
    try {
      claims_.protect_inputs(file_.job_of(file_.parse(line)));
    } catch (const Error&) {
      claims_.note_unknown_inputs();  // The job fails in its turn.
    }
  }
  if (!report_path_) return;
  claims_.claim_report(*report_path_);
  require_writable_output(*report_path_);
}

BatchReport FileBatch::run(const FileWorkers& workers, Schedule schedule,
                           const OnResult& on_result) {
  InOrder in_order;
  Dispatcher dispatcher(
      schedule, workers.traits,
      [&](size_t worker) {
        log_(workers.traits[worker].device + " keeps failing, and is retired");
      },
      [&](size_t worker) { run_on(*workers.workers[worker], std::nullopt); });
  while (const std::optional<JobLine> line = reader_.next()) {
    const auto open = std::make_shared<OpenJob>();
    const auto attempt = [&workers, open](size_t worker) {
      open->reply = run_on(*workers.workers[worker], open->job);
      return !open->reply.is_skipped;
    };
    const OnEnd on_end = in_order.reserve(
        [this, open, &on_result](const Ending& ending) { close(*open, ending, on_result); });
    try {
      read(*open, *line);
      dispatcher.submit({trace_bytes_in(open->job.traces), attempt, on_end});
    } catch (const Error& error) {
      dispatcher.refuse(on_end, error);
    }
    if (file_.is_stream() && !dispatcher.has_workers()) break;
  }
  in_order.finish();
  return dispatcher.finish();
}

void FileBatch::read(OpenJob& open, const JobLine& line) {
  open.line = line.number;
  open.label = label_of({}, line.number);
  const io::Json json = file_.parse(line);
  open.label = label_of(json, line.number);
  FileJob job = file_.job_of(json);
  if (file_.is_stream()) claims_.protect_inputs(job);
  claims_.claim_proof(job.output, fmt::format("the job on line {}", line.number));
  open.job = std::move(job);
}

void FileBatch::close(const OpenJob& open, const Ending& ending, const OnResult& on_result) {
  const auto& [line, label, job, reply] = open;
  // A stream's sender may use a name again once it has the result.
  if (file_.is_stream() && !job.output.empty()) claims_.release(job.output);
  if (reply.is_skipped) ++n_skipped_;
  const std::string place = fmt::format("{}, line {}", file_.origin(), line);
  if (ending.n_attempts > 1) {
    for (const Error& fault : ending.faults) {
      log_(fmt::format("{}: an attempt failed: {}", place, error_text(fault)));
    }
  }
  if (ending.error) {
    const std::string text = error_text(*ending.error);
    log_(text.starts_with(place) ? text : fmt::format("{}: {}", place, text));
  }
  for (const std::string& note : reply.notes) log_(note);
  on_result(result_json(label, ending, reply.is_skipped, reply.text), ending, job.output);
}

void FileBatch::write_report(const BatchReport& report) {
  if (!report_path_) return;
  claims_.require_not_an_input(*report_path_);
  write_output(*report_path_, json_line(report_json(report, n_skipped_)));
}

}  // namespace gyre::jobs
