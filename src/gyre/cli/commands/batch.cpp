// `gyre batch`, and the hidden command that its worker processes run.

#include "gyre/base/fail.hpp"
#include "gyre/cli/commands/commands.hpp"
#include "gyre/cli/launch.hpp"
#include "gyre/cli/options.hpp"
#include "gyre/cli/terminal/output.hpp"
#include "gyre/jobs/processes/worker_process.hpp"
#include "gyre/protocol/choice.hpp"

namespace gyre::cli {
namespace {

struct BatchArguments : Arguments {
  std::optional<uint32_t> timeout_seconds;
  std::optional<std::string> report;
};

struct WorkerArguments : Arguments {
  std::optional<uint32_t> socket;
};

void require_sound_flags(const BatchArguments& arguments) {
  schedule_of(arguments);
  if (arguments.job.protocol) protocol_named(*arguments.job.protocol);
  // With no settings of its own, a job has the flags of its protocol.
  for (const Protocol of_job : kProtocols) {
    jobs::SettingsFlags flags;
    proof_system_of(of_job).inherit(flags, arguments.job.settings);
    protocol::options_from(flags, of_job);
  }
  if (arguments.timeout_seconds == 0U) fail_input("--timeout must be at least 1");
}

void print_result(const Json& result, const std::string& output) {
  if (!output.empty()) warn_if_weak(output, result.at("security_bits"));
  print(json_line(result));
}

bool run_batch(const BatchArguments& arguments) {
  require_sound_flags(arguments);
  const WorkerOptions of_workers = worker_options(arguments, Compilation::kInBackground);
  const std::unique_ptr<jobs::JobKind> kind = jobs::air_jobs(arguments.job);
  const jobs::ProcessOptions options{{"gyre", "batch-worker"},
                                     of_workers,
                                     kind->is_bound_by_cores(),
                                     arguments.timeout_seconds,
                                     log};
  std::unique_ptr<jobs::FileBatch> batch;
  if (is_first_process(arguments)) {
    batch = std::make_unique<jobs::FileBatch>(*kind, jobs::JobFile{arguments.operand},
                                              arguments.report, log);
  }
  bool has_all_proofs = true;
  const auto lead = [&](const jobs::FileWorkers& workers) {
    has_all_proofs = batch->run(workers, schedule_of(arguments), print_result);
  };
  if (arguments.processes == nullptr) {
    lead(jobs::start_worker_processes(arguments.device, options, {}));
  } else {
    jobs::share_workers(*arguments.processes, arguments.device, options, lead);
  }
  return has_all_proofs;
}

bool run_worker(const WorkerArguments& arguments) {
  if (!arguments.socket) fail_input("only `gyre batch` starts this command");
  jobs::serve_worker(*jobs::air_jobs({}), static_cast<int>(*arguments.socket));
  return true;
}

}  // namespace

void declare_batch(Flags& flags) {
  BatchArguments& arguments = flags.bind(run_batch);
  flags.required(
      "JOBS", "", arguments.operand,
      R"(Lines like {"air": PATH, "traces": PATH, "out": PATH}; - reads standard input)");
  flags.add_workers();
  flags.number("--timeout", arguments.timeout_seconds, "Seconds that an attempt may take");
  flags.text("--report", "FILE", arguments.report, "Write the totals and loads, as JSON");
  flags.text("--protocol", "NAME", arguments.job.protocol, "For jobs that name none");
  flags.add_key("For jobs that name none");
  flags.add_engine();
}

void declare_batch_worker(Flags& flags) {
  WorkerArguments& arguments = flags.bind(run_worker);
  flags.number("SOCKET", arguments.socket, "The descriptor of its socket to the batch");
}

}  // namespace gyre::cli
