#include "gyre/jobs/files/file_batch.hpp"

#include <algorithm>

#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/io/file.hpp"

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

Reply run_on(FileWorker& worker, const std::optional<FileJob>& job) {
  Reply reply = worker.run(job);
  reply.throw_failure();
  return reply;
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

struct FileBatch::OpenJob {
  uint32_t line = 0;
  Json label;
  FileJob job;  // Empty unless it has claimed its output.
  Reply reply;
};

FileBatch::FileBatch(JobKind& kind, JobFile file, std::optional<std::string> report_path, Log log)
    : kind_(kind),
      file_(std::move(file)),
      report_path_(std::move(report_path)),
      log_(std::move(log)) {
  for (const JobLine& line : reader_.lines()) {
    try {
      claims_.protect_inputs(kind_.read(file_, line));
    } catch (const Error&) {
      claims_.note_unknown_inputs();  // The job fails in its turn.
    }
  }
  if (!report_path_) return;
  claims_.claim_report(*report_path_);
  require_writable_output(*report_path_);
}

bool FileBatch::run(const FileWorkers& workers, Schedule schedule, const OnResult& on_result) {
  const BatchReport report = dispatch(workers, schedule, on_result);
  summarize(report);
  if (std::ranges::all_of(report.loads, &WorkerLoad::is_retired)) {
    fail(ErrorCode::kDevice, "every worker is retired");
  }
  if (exit_code_of(gravest_) > 1) fail(gravest_, "{} failed", counted(report.n_failures, "job"));
  return report.n_failures == 0;
}

BatchReport FileBatch::dispatch(const FileWorkers& workers, Schedule schedule,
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
      dispatcher.submit({open->job.trace_bytes, attempt, on_end});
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
  FileJob job = kind_.read(file_, line);
  file_.require_sound_id(json);
  if (file_.is_stream()) claims_.protect_inputs(job);
  claims_.claim_outputs(job, fmt::format("the job on line {}", line.number));
  open.job = std::move(job);
}

void FileBatch::close(const OpenJob& open, const Ending& ending, const OnResult& on_result) {
  const auto& [line, label, job, reply] = open;
  // A stream's sender may use a name again once it has the result.
  if (file_.is_stream()) claims_.release(job);
  if (reply.is_skipped) ++n_skipped_;
  const std::string place = fmt::format("{}, line {}", file_.origin(), line);
  if (ending.n_attempts > 1) {
    for (const Error& fault : ending.faults) {
      log_(fmt::format("{}: an attempt failed: {}", place, error_text(fault)));
    }
  }
  if (ending.error) {
    gravest_ = std::ranges::max(gravest_, ending.error->code(), {}, exit_code_of);
    const std::string text = error_text(*ending.error);
    log_(text.starts_with(place) ? text : fmt::format("{}: {}", place, text));
  }
  for (const std::string& note : reply.notes) log_(note);
  on_result(result_json(label, ending, reply.is_skipped, reply.text),
            ending.error ? "" : job.outputs.front());
}

void FileBatch::summarize(const BatchReport& report) {
  log_(fmt::format(
      "{} proved, {} skipped, {} failed and {} retried in {:.2f} s: {:.2f} proofs a second",
      report.n_proofs, n_skipped_, report.n_failures, report.n_retries, report.ms / 1000,
      report.proofs_per_second()));
  for (const WorkerLoad& load : report.loads) {
    log_(fmt::format("  {}: {}, {}, busy for {:.0f}%{}", load.device,
                     counted(load.n_proofs, "proof"), counted(load.n_faults, "fault"),
                     report.ms > 0 ? 100 * load.busy_ms / report.ms : 0.0,
                     load.is_retired ? ", retired" : ""));
  }
  if (!report_path_) return;
  claims_.require_not_an_input(*report_path_);
  write_output(*report_path_, json_line(report_json(report, n_skipped_)));
}

}  // namespace gyre::jobs
