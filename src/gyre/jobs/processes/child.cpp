#include "gyre/jobs/processes/child.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <system_error>
#include <vector>

#include "gyre/base/fail.hpp"

namespace gyre::jobs {
namespace {

std::vector<char*> environment_with(std::span<const std::string> variables) {
  const auto name_of = [](std::string_view entry) { return entry.substr(0, entry.find('=')); };
  std::vector<char*> entries;
  for (const std::string& variable : variables)
    entries.push_back(const_cast<char*>(variable.c_str()));
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (std::ranges::count(variables, name_of(*entry), name_of) == 0) entries.push_back(*entry);
  }
  entries.push_back(nullptr);
  return entries;
}

}  // namespace

Child::Child(std::span<const std::string> words, std::span<const int> descriptors,
             std::span<const std::string> variables) {
  // Were it ignored, as a launcher may leave it, the system would discard how a child ended.
  std::signal(SIGCHLD, SIG_DFL);
  std::vector<char*> argv;
  for (const std::string& word : words) argv.push_back(const_cast<char*>(word.c_str()));
  argv.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  // Copying a descriptor onto itself keeps it open in this child alone.
  for (const int number : descriptors) posix_spawn_file_actions_adddup2(&actions, number, number);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  // That is this very program, even if its file has been replaced since it started.
  const int error = posix_spawn(&id_, "/proc/self/exe", &actions, nullptr, argv.data(),
                                environment_with(variables).data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    fail(ErrorCode::kDevice, "cannot start a worker process: {}",
         std::generic_category().message(error));
  }
}

Child::~Child() { reap(0); }

void Child::reap(int options) {
  if (ending_) return;
  int status = 0;
  pid_t ended = 0;
  do {
    ended = ::waitpid(id_, &status, options);
  } while (ended < 0 && errno == EINTR);
  if (ended == 0) return;
  ending_ = WIFSIGNALED(status) ? fmt::format("was killed by signal {} ({})", WTERMSIG(status),
                                              strsignal(WTERMSIG(status)))
                                : fmt::format("exited with code {}", WEXITSTATUS(status));
}

bool Child::has_ended() {
  const std::scoped_lock lock(mutex_);
  reap(WNOHANG);
  return ending_.has_value();
}

std::string Child::kill() {
  const std::scoped_lock lock(mutex_);
  if (!ending_) ::kill(id_, SIGKILL);
  reap(0);
  return ending_.value_or("");
}

}  // namespace gyre::jobs
