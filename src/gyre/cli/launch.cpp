#include "gyre/cli/launch.hpp"

#include <cstdio>
#include <filesystem>

#include "gyre/api/processes.hpp"
#include "gyre/base/current_error.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/cli/signals.hpp"

namespace gyre::cli {
namespace {

// A script that a launcher starts may well mean each process to make a proof of its own.
void require_one_job(comm::Processes& processes, const Arguments& arguments) {
  std::error_code no_output;
  const std::vector<std::string> jobs = processes.all_gather(
      fmt::format("{} {} {} {}", static_cast<int>(arguments.command), arguments.workload,
                  arguments.jobs, std::filesystem::absolute(arguments.output, no_output).string()));
  for (size_t rank = 1; rank < jobs.size(); ++rank) {
    if (jobs[rank] == jobs[0]) continue;
    fail_input(
        "ranks 0 and {} were given different commands or outputs, but they work together. Set "
        "GYRE_MPI to off if each process is to work alone",
        rank);
  }
}

}  // namespace

bool runs_together(const Arguments& arguments) {
  const Command command = arguments.command;
  if (arguments.served_socket) return false;  // A worker process inherits the launcher's variables.
  return (command == Command::kProve || command == Command::kKey || command == Command::kBench ||
          command == Command::kBatch) &&
         comm::Mpi::n_launched() > 1;
}

int run_together(Arguments arguments, const std::function<int(const Arguments&)>& run,
                 const std::function<int(const Error&)>& report) {
  comm::Processes processes(comm::Mpi::start(),
                            {report, exit_between_writes, [] { fail_on_termination(""); }});
  arguments.processes = &processes;
  fail_on_termination(
      fmt::format("rank {} on {} was ended by its launcher: another rank died, or the job was "
                  "cancelled",
                  processes.rank(), printable(processes.host())));
  try {
    if (processes.rank() != 0 && std::freopen("/dev/null", "w", stdout) == nullptr) {
      fail(ErrorCode::kInternal, "cannot open /dev/null");
    }
    require_one_job(processes, arguments);
    return processes.finish(run(arguments));
  } catch (...) {
    processes.fail(current_error());
  }
}

bool is_first_process(const Arguments& arguments) {
  return arguments.processes == nullptr || arguments.processes->rank() == 0;
}

}  // namespace gyre::cli
