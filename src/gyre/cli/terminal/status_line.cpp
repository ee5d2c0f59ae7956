#include "gyre/cli/terminal/status_line.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <utility>

namespace gyre::cli {
namespace {

constexpr const char* kEraseLine = "\r\x1b[K";

// The process has one standard error.
std::mutex line_mutex;
bool is_shown = false;

size_t terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

bool is_background_job() {
  const pid_t foreground = tcgetpgrp(STDERR_FILENO);
  return foreground > 0 && foreground != getpgrp();
}

}  // namespace

bool has_status_line() {
  const char* terminal = std::getenv("TERM");
  return isatty(STDERR_FILENO) == 1 &&
         (terminal == nullptr || std::string_view(terminal) != "dumb");
}

void show_status(std::string_view text) {
  if (is_background_job()) return;  // The line is the shell's prompt.
  const std::scoped_lock lock(line_mutex);
  // A line that wrapped could not be erased.
  std::fputs((kEraseLine + std::string(text.substr(0, terminal_width() - 1))).c_str(), stderr);
  is_shown = true;
}

std::unique_lock<std::mutex> clear_status() {
  std::unique_lock lock(line_mutex);
  if (std::exchange(is_shown, false) && !is_background_job()) std::fputs(kEraseLine, stderr);
  return lock;
}

}  // namespace gyre::cli
