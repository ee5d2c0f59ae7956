#include "gyre/air/traces/trace_folder.hpp"
#include "gyre/base/text.hpp"
#include "gyre/cli/batch/claims.hpp"
#include "gyre/cli/batch/hosts.hpp"
#include "gyre/cli/batch/job_source.hpp"
#include "gyre/cli/batch/results.hpp"
#include "gyre/cli/batch/worker_process.hpp"
#include "gyre/cli/commands/commands.hpp"
#include "gyre/cli/terminal/output.hpp"
#include "gyre/cli/commands/setup.hpp"
#include "gyre/cli/signals.hpp"
#include "gyre/io/folder.hpp"

namespace gyre::cli {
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

class Batch {
 public:
  // The quick checks, which come before any worker starts.
  explicit Batch(const Arguments& arguments)
      : arguments_(arguments), source_(arguments), claims_(arguments) {
    for (const JobLine& line : source_.lines()) {
      try {
        claims_.protect_inputs(read_job(arguments, parse_job_line(arguments, line)));
      } catch (const Error&) {
        claims_.note_unknown_inputs();  // It fails in its turn.
      }
    }
    if (!arguments.report) return;
    claims_.claim_report(*arguments.report);
    require_writable_output(*arguments.report);
  }

  bool run(const Roster& roster) {
    jobs::Dispatcher dispatcher(
        schedule_of(arguments_), roster.traits,
        [&](size_t worker) {
          log(fmt::format("{} keeps failing, and is retired", roster.traits[worker].device));
        },
        [&](size_t worker) { roster.workers[worker]->check_health(); });
    while (const std::optional<JobLine> line = source_.next()) {
      submit(dispatcher, roster, *line);
      if (source_.is_stream() && !dispatcher.has_workers()) break;
    }
    const BatchReport report = dispatcher.finish();
    print_summary(report, n_skipped_);
    if (arguments_.report) {
      claims_.require_not_an_input(*arguments_.report);
      write_output(*arguments_.report, report_json(report, n_skipped_));
    }
    if (!dispatcher.has_workers()) fail(ErrorCode::kDevice, "every worker is retired");
    // Only a verdict gives exit code 1.
    const ErrorCode gravest = dispatcher.gravest_failure().value_or(ErrorCode::kUnsatisfied);
    if (gravest != ErrorCode::kUnsatisfied) {
      fail(gravest, "{} failed", counted(report.n_failures, "job"));
    }
    return report.n_failures == 0;
  }

 private:
  struct OpenJob {
    Json label;
    fs::path claim;
    Done done;
  };

  void submit(jobs::Dispatcher& dispatcher, const Roster& roster, const JobLine& line) {
    const auto open = std::make_shared<OpenJob>(OpenJob{label_of({}, line.number)});
    jobs::Task task{.attempt =
                         [&roster, open, line](size_t worker) {
                           open->done = roster.workers[worker]->run(line);
                           return !open->done.is_skipped;
                         },
                     .report = [this, open](const jobs::Ending& ending) { close(*open, ending); }};
    try {
      const io::Json json = parse_job_line(arguments_, line);
      open->label = label_of(json, line.number);
      const Arguments job = read_job(arguments_, json);
      if (source_.is_stream()) claims_.protect_inputs(job);
      claims_.claim_proof(job.output, fmt::format("the job on line {}", line.number));
      open->claim = job.output;
      task.need_bytes = jobs::estimated_need_bytes(trace_bytes_in(job.traces));
    } catch (const Error& error) {
      return dispatcher.refuse(std::move(task), error);
    }
    dispatcher.submit(std::move(task));
  }

  void close(const OpenJob& job, const jobs::Ending& ending) {
    // A stream's sender may use a name again once it has the result.
    if (source_.is_stream() && !job.claim.empty()) claims_.release(job.claim);
    if (job.done.is_skipped) ++n_skipped_;
    print_result(arguments_, job.label, job.done, ending);
  }

  const Arguments& arguments_;
  JobSource source_;
  Claims claims_;
  size_t n_skipped_ = 0;
};

void require_sound_flags(const Arguments& arguments) {
  schedule_of(arguments);
  air_options(arguments);
  // With no settings of its own, a job has the flags of its protocol.
  for (const Protocol protocol : {Protocol::kCircle, Protocol::kSwirl}) {
    options_from(job_settings(arguments, {.key = arguments.key}, protocol), protocol);
  }
  if (arguments.timeout_seconds == 0U) fail_input("--timeout must be at least 1");
}

Roster start_workers(const Arguments& arguments, jobs::HostShare share) {
  Roster roster = detail::open_roster<Worker>(
      {arguments.device, worker_options(arguments, Compilation::kInBackground), share},
      [&](const jobs::WorkerPlan& plan) {
        auto worker = std::make_unique<WorkerProcess>(arguments, plan);
        log(fmt::format("using {} ({})", plan.traits.device, worker->description()));
        return worker;
      });
  for (const std::string& note : roster.notes) log(note);
  return roster;
}

}  // namespace

bool run_batch(const Arguments& arguments) {
  if (arguments.served_socket) {
    serve_batch(arguments, static_cast<int>(*arguments.served_socket));
    return true;
  }
  require_sound_flags(arguments);
  if (arguments.processes == nullptr) return Batch(arguments).run(start_workers(arguments, {}));
  comm::Processes& processes = *arguments.processes;
  std::optional<Batch> batch;
  if (processes.rank() == 0) batch.emplace(arguments);
  return share_batch(
      processes, arguments.device.starts_with("gpu:"),
      [&] {
        return start_workers(arguments, {processes.local_rank(), processes.local_size()});
      },
      [&](const Roster& all) { return batch && batch->run(all); });
}

}  // namespace gyre::cli
