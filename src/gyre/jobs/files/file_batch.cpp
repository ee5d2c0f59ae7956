#include "gyre/jobs/files/file_batch.hpp"

#include <algorithm>

#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/io/file.hpp"

namespace gyre::jobs {

struct FileBatch::OpenJob {
  uint32_t line = 0;
  Json label;
  FileJob job;  // Empty unless it has claimed its output.
  Outcome outcome;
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

bool FileBatch::run(std::unique_ptr<Executor> given, const OnResult& on_result) {
  InOrder in_order;
  const std::unique_ptr<Executor> executor = std::move(given);  // So that it ends first.
  dispatch(*executor, in_order, on_result);
  in_order.finish();
  BatchReport report = executor->finish();
  report.n_failures += n_refused_;
  summarize(report);
  if (!executor->has_workers()) fail(ErrorCode::kDevice, "every worker is retired");
  if (exit_code_of(gravest_) > 1) fail(gravest_, "{} failed", counted(report.n_failures, "job"));
  return report.n_failures == 0;
}

void FileBatch::dispatch(Executor& executor, InOrder& in_order, const OnResult& on_result) {
  while (const std::optional<JobLine> line = reader_.next()) {
    const auto open = std::make_shared<OpenJob>();
    const OnEnd on_end =
        in_order.reserve([this, open, &on_result](const Ending&) { close(*open, on_result); });
    const auto on_outcome = [open, on_end](Outcome outcome) {
      open->outcome = std::move(outcome);
      on_end({});
    };
    try {
      read(*open, *line);
      executor.submit(*line, open->job, on_outcome);
    } catch (const Error& error) {
      ++n_refused_;
      on_outcome(Outcome::of_refusal(error));
    }
    if (file_.is_stream() && !executor.has_workers()) break;
  }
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

void FileBatch::close(const OpenJob& open, const OnResult& on_result) {
  const auto& [line, label, job, outcome] = open;
  // A stream's sender may use a name again once it has the result.
  if (file_.is_stream()) claims_.release(job);
  Json result = label;
  result.update(outcome.result);
  if (result.value("skipped", false)) ++n_skipped_;
  const std::string place = fmt::format("{}, line {}", file_.origin(), line);
  if (result.at("attempts") > 1) {
    for (const Json& fault : result.value("faults", Json::array())) {
      log_(fmt::format("{}: an attempt failed: {}", place, fault.value("error", "")));
    }
  }
  if (outcome.failure) {
    gravest_ = std::ranges::max(gravest_, *outcome.failure, {}, exit_code_of);
    const std::string text = result.at("error");
    log_(text.starts_with(place) ? text : fmt::format("{}: {}", place, text));
  }
  for (const std::string& note : outcome.notes) log_(note);
  on_result(result, outcome.failure ? "" : job.outputs.front());
}

void FileBatch::summarize(const BatchReport& report) {
  log_(fmt::format(
      "{} proved, {} skipped, {} failed and {} retried in {:.2f} s: {:.2f} proofs a second",
      report.n_proofs, n_skipped_, report.n_failures, report.n_retries, report.ms / 1000,
      report.proofs_per_second()));
  for (const WorkerLoad& load : report.loads) {
    // A fleet's workers serve other batches too, and do not say.
    const std::string busy =
        load.busy_ms > 0 ? fmt::format(", busy for {:.0f}%", 100 * load.busy_ms / report.ms) : "";
    log_(fmt::format("  {}: {}, {}{}{}", load.device, counted(load.n_proofs, "proof"),
                     counted(load.n_faults, "fault"), busy, load.is_retired ? ", retired" : ""));
  }
  if (!report_path_) return;
  claims_.require_not_an_input(*report_path_);
  write_output(*report_path_, json_line(report_json(report, n_skipped_)));
}

}  // namespace gyre::jobs
