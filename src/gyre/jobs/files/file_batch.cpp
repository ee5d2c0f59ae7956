#include "gyre/jobs/files/file_batch.hpp"

#include "gyre/air/traces/trace_folder.hpp"
#include "gyre/io/file.hpp"

namespace gyre::jobs {
namespace {

namespace fs = std::filesystem;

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
