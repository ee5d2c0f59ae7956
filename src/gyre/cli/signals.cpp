#include "gyre/cli/signals.hpp"

#include <csignal>
#include <cstdlib>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

#include "gyre/cli/terminal/output.hpp"
#include "gyre/cli/terminal/status_line.hpp"
#include "gyre/io/file.hpp"

namespace gyre::cli {
namespace {

namespace fs = std::filesystem;

// Held while a temporary file exists.
std::mutex temporary_file_mutex;
// Under the same mutex. It is never destroyed, since a signal may come while the program exits.
const std::string* termination_message = nullptr;

// A stage may last minutes, so the proof is not asked to stop: the system frees all that it holds.
// Dying of the signal, unlike exiting with 130, also stops a shell's loop.
void await_signal(sigset_t signals) {
  int number = 0;
  sigwait(&signals, &number);
  const std::scoped_lock no_temporary_file(temporary_file_mutex);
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
  const std::scoped_lock lock(temporary_file_mutex);
  delete std::exchange(termination_message, new std::string(message));
}

void exit_between_writes(int code) {
  const std::scoped_lock no_temporary_file(temporary_file_mutex);
  std::_Exit(code);
}

void require_writable_output(const fs::path& path) {
  const std::scoped_lock lock(temporary_file_mutex);
  io::require_writable(path);
}

void write_output(const fs::path& path, std::string_view contents) {
  std::unique_lock lock(temporary_file_mutex, std::defer_lock);
  std::error_code absent;
  // A pipe needs no temporary file, and may keep its writer waiting for ever.
  if (!fs::is_other(path, absent)) lock.lock();
  io::write_file(path, contents);
}

}  // namespace gyre::cli
