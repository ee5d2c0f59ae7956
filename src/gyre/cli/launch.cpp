#include "gyre/cli/launch.hpp"

#include <omp.h>
#include <sched.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

#include "gyre/base/fail.hpp"
#include "gyre/base/host_limits.hpp"
#include "gyre/base/text.hpp"
#include "gyre/base/threads.hpp"
#include "gyre/cli/terminal/output.hpp"
#include "gyre/comm/processes.hpp"
#include "gyre/jobs/files/outputs.hpp"

namespace gyre::cli {
namespace {

// Guarded by `between_writes`. It is never destroyed, since a signal may come while the program
// exits.
const std::string* termination_message = nullptr;
std::atomic<bool> may_drain = false;
std::atomic<bool> drains = false;

// A proof may take a while to stop, so it is not asked to stop: the system frees all that it holds.
// Dying of the signal, unlike exiting with 130, also stops a shell's loop.
void await_signal(sigset_t signals) {
  int number = 0;
  sigwait(&signals, &number);
  if (number == SIGTERM && may_drain) {
    drains = true;
    sigwait(&signals, &number);
  }
  const std::unique_lock no_temporary_file = jobs::between_writes();
  if (number == SIGTERM && termination_message != nullptr) {
    if (!termination_message->empty()) log(*termination_message);
    std::_Exit(3);
  }
  const std::unique_lock empty_line = clear_status();
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
  std::raise(number);
}

// A script that a launcher starts may well mean each process to make a proof of its own.
void require_one_job(comm::Processes& processes, const Invocation& call) {
  const Arguments& arguments = *call.action.arguments;
  std::error_code no_output;
  const std::vector<std::string> jobs = processes.all_gather(
      fmt::format("{} {} {}", call.command.name, arguments.operand,
                  std::filesystem::absolute(arguments.job.output, no_output).string()));
  for (size_t rank = 1; rank < jobs.size(); ++rank) {
    if (jobs[rank] == jobs[0]) continue;
    fail_input(
        "ranks 0 and {} were given different commands or outputs, but they work together. Set "
        "GYRE_MPI to off if each process is to work alone",
        rank);
  }
}

// How many processes, this one among them, may run on this one's cores. A launcher may bind each to
// its own, several to one socket, or none at all.
uint32_t count_sharing_cores(comm::Processes& processes) {
  cpu_set_t own;
  if (sched_getaffinity(0, sizeof own, &own) != 0) std::memset(&own, 0xff, sizeof own);
  const std::vector<std::string> hosts = processes.all_gather(processes.host());
  const std::vector<std::string> masks =
      processes.all_gather({reinterpret_cast<const char*>(&own), sizeof own});
  uint32_t count = 0;
  for (size_t rank = 0; rank < masks.size(); ++rank) {
    cpu_set_t common;
    std::memcpy(&common, masks[rank].data(), sizeof common);
    CPU_AND(&common, &common, &own);
    if (hosts[rank] == processes.host() && CPU_COUNT(&common) > 0) ++count;
  }
  return count;
}

// The processes of a host are taken to be in one cgroup, as those of a Slurm step are.
ResourceShare share_of_host(comm::Processes& processes) {
  const uint32_t n_sharing_cores = count_sharing_cores(processes);
  ResourceShare share = current_share();
  share.n_processes = processes.local_size();
  if (user_chose_threads()) return share;
  const uint32_t n_cores = static_cast<uint32_t>(omp_get_num_procs()) / n_sharing_cores;
  const uint32_t quota = cgroup_cpu_quota().value_or(UINT32_MAX) / share.n_processes;
  share.n_threads = std::max(std::min(n_cores, quota), 1U);
  return share;
}

}  // namespace

void end_cleanly_on_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction inherited {};
    sigaction(number, nullptr, &inherited);
    // What nohup or the shell has chosen to ignore stays ignored.
    if (inherited.sa_handler != SIG_IGN) sigaddset(&signals, number);
  }
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  try {
    std::thread(await_signal, signals).detach();
  } catch (const std::system_error&) {
    pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
    log("the system starts no thread, so a signal may leave a temporary file behind");
  }
}

void fail_on_termination(const std::string& message) {
  const std::unique_lock lock = jobs::between_writes();
  delete std::exchange(termination_message, new std::string(message));
}

const std::atomic<bool>& drain_on_termination() {
  may_drain = true;
  return drains;
}

bool runs_together(const Command& command) {
  return command.runs_together && comm::Mpi::n_launched() > 1;
}

int run_together(const Invocation& call, const std::function<int()>& run,
                 const std::function<int(const Error&)>& report) {
  comm::Processes processes(comm::Mpi::start(),
                            {report, jobs::exit_between_writes, [] { fail_on_termination(""); }});
  call.action.arguments->processes = &processes;
  fail_on_termination(
      fmt::format("rank {} on {} was ended by its launcher: another rank died, or the job was "
                  "cancelled",
                  processes.rank(), printable(processes.host())));
  try {
    if (processes.rank() != 0 && std::freopen("/dev/null", "w", stdout) == nullptr) {
      fail(ErrorCode::kInternal, "cannot open /dev/null");
    }
    require_one_job(processes, call);
    const ScopedShare share(share_of_host(processes));
    return processes.finish(run());
  } catch (...) {
    processes.fail(current_error());
  }
}

bool is_first_process(const Arguments& arguments) {
  return arguments.processes == nullptr || arguments.processes->rank() == 0;
}

}  // namespace gyre::cli
