// `gyre batch` and `gyre worker`, and the hidden command that their worker processes run.

#include "gyre/base/fail.hpp"
#include "gyre/cli/commands/commands.hpp"
#include "gyre/cli/launch.hpp"
#include "gyre/cli/options.hpp"
#include "gyre/cli/terminal/output.hpp"
#include "gyre/jobs/files/file_batch.hpp"
#include "gyre/jobs/fleet/fleet.hpp"
#include "gyre/protocol/choice.hpp"

namespace gyre::cli {
namespace {

struct ProcessArguments : Arguments {
  std::optional<uint32_t> timeout_seconds;
};

struct BatchArguments : ProcessArguments {
  std::optional<std::string> report;
  std::optional<std::string> queue;
  bool cancels = false;
};

struct WorkerArguments : ProcessArguments {
  std::string queue;
  std::vector<std::string> roots;
  std::optional<std::string> metrics;
};

struct ChildArguments : Arguments {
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
  if (arguments.cancels && !arguments.queue) fail_input("--cancel needs --queue");
}

void print_result(const Json& result, const std::string& output) {
  if (!output.empty()) warn_if_weak(output, result.at("security_bits"));
  print(json_line(result));
}

jobs::ProcessOptions process_options(const ProcessArguments& arguments, const jobs::JobKind& kind) {
  if (arguments.timeout_seconds == 0U) fail_input("--timeout must be at least 1");
  return {{"gyre", "batch-worker"},
          worker_options(arguments, Compilation::kInBackground),
          kind.demands(),
          arguments.timeout_seconds,
          log};
}

bool run_on_queue(const BatchArguments& arguments, const std::string& url, jobs::JobKind& kind) {
  if (arguments.processes != nullptr) fail_input("--queue takes one process, and no launcher");
  const jobs::JobFile file{arguments.operand};
  if (arguments.cancels) {
    jobs::cancel_jobs(url, kind, file, log);
    return true;
  }
  if (arguments.device != "auto" || arguments.n_ranks || arguments.memory || arguments.compile ||
      arguments.n_workers || arguments.n_lanes || arguments.schedule || arguments.timeout_seconds) {
    log("with --queue the workers' own flags choose their devices and timeouts, and these do not");
  }
  jobs::FileBatch batch(kind, file, arguments.report, log);
  return batch.run(jobs::queue_executor(url, kind, file, log), print_result);
}

bool run_batch(const BatchArguments& arguments) {
  require_sound_flags(arguments);
  const std::unique_ptr<jobs::JobKind> kind = jobs::air_jobs(arguments.job);
  const jobs::ProcessOptions options = process_options(arguments, *kind);
  if (arguments.queue) return run_on_queue(arguments, *arguments.queue, *kind);
  std::unique_ptr<jobs::FileBatch> batch;
  if (is_first_process(arguments)) {
    batch = std::make_unique<jobs::FileBatch>(*kind, jobs::JobFile{arguments.operand},
                                              arguments.report, log);
  }
  bool has_all_proofs = true;
  const auto lead = [&](const jobs::FileWorkers& workers) {
    has_all_proofs = batch->run(
        std::make_unique<jobs::LocalExecutor>(workers, schedule_of(arguments), log), print_result);
  };
  if (arguments.processes == nullptr) {
    lead(jobs::start_worker_processes(arguments.device, options, {}));
  } else {
    jobs::share_workers(*arguments.processes, arguments.device, options, lead);
  }
  return has_all_proofs;
}

bool run_worker(const WorkerArguments& arguments) {
  const std::unique_ptr<jobs::JobKind> kind = jobs::air_jobs({});
  jobs::FleetWorkerOptions options{arguments.queue,        arguments.roots,
                                   arguments.metrics,      arguments.device,
                                   schedule_of(arguments), process_options(arguments, *kind)};
  options.processes.log = [](const std::string& line) {
    std::fputs((line + '\n').c_str(), stderr);
  };
  jobs::run_fleet_worker(*kind, options, drain_on_termination());
  return true;
}

bool run_child(const ChildArguments& arguments) {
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
  flags.text("--queue", "URL", arguments.queue, "Have the workers of a NATS server prove the jobs");
  flags.toggle("--cancel", arguments.cancels, "Instead: take the jobs off that queue");
  flags.text("--protocol", "NAME", arguments.job.protocol, "For jobs that name none");
  flags.add_key("For jobs that name none");
  flags.add_engine();
}

void declare_worker(Flags& flags) {
  WorkerArguments& arguments = flags.bind(run_worker);
  flags.required("--queue", "URL", arguments.queue, "The NATS server, like nats://HOST:4222");
  flags.texts("--root", "FOLDER", arguments.roots,
              "Where jobs' files may be (the working directory)");
  flags.text("--metrics", "ADDRESS:PORT", arguments.metrics, "Serve /metrics and /health");
  flags.add_workers();
  flags.number("--timeout", arguments.timeout_seconds, "Seconds that an attempt may take");
  flags.add_hardware();
}

void declare_batch_worker(Flags& flags) {
  ChildArguments& arguments = flags.bind(run_child);
  flags.number("SOCKET", arguments.socket, "The descriptor of its socket to the batch");
}

}  // namespace gyre::cli
