#include "gyre/cli/signals.hpp"

#include <csignal>
#include <cstdlib>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

#include "gyre/cli/terminal/output.hpp"
#include "gyre/jobs/files/outputs.hpp"

namespace gyre::cli {
namespace {

// Guarded by `between_writes`. It is never destroyed, since a signal may come while the program
// exits.
const std::string* termination_message = nullptr;

// A proof may take a while to stop, so it is not asked to stop: the system frees all that it holds.
// Dying of the signal, unlike exiting with 130, also stops a shell's loop.
void await_signal(sigset_t signals) {
  int number = 0;
  sigwait(&signals, &number);
  const std::unique_lock no_temporary_file = jobs::between_writes();
  if (number == SIGTERM && termination_message != nullptr) {
    if (!termination_message->empty()) log(*termination_message);
    std::_Exit(3);
  }
  const std::unique_lock empty_line = clear_status();
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
  std::raise(number);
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

}  // namespace gyre::cli
