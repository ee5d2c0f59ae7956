#include "gyre/cli/terminal/output.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <span>
#include <utility>

#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/io/file.hpp"
#include "gyre/math/hash.hpp"
#include "gyre/protocol/choice.hpp"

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

constexpr std::chrono::milliseconds kQuietTime{1000};
constexpr std::chrono::milliseconds kRedrawTime{100};
constexpr size_t kBarWidth = 32;

}  // namespace

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    fail_input("cannot write to standard output: {}", std::strerror(errno));
  }
}

void log(const std::string& message) {
  const std::unique_lock empty_line = clear_status();
  std::fputs(("gyre: " + message + "\n").c_str(), stderr);
}

void warn_if_weak(const std::string& output, uint32_t security_bits) {
  if (security_bits >= kDefaultMinSecurityBits) return;
  log(
      fmt::format("warning: {0} has {1} bits of security, and `gyre verify` rejects fewer than {2} "
                  "unless it is given --min-security {1}",
                  io::display(output), security_bits, kDefaultMinSecurityBits));
}

std::string describe(const Statement& statement) {
  std::string text;
  for (const auto& [name, value] : statement.public_values) {
    text += fmt::format("  public {} = {}\n", name, value);
  }
  for (const auto& [name, n_rows, roots] : statement.tables) {
    text += fmt::format("  table {}: {}\n", name, n_rows == 0 ? "absent" : counted(n_rows, "row"));
    for (const Digest& root : roots) text += fmt::format("    cached columns: {}\n", to_hex(root));
  }
  text += statement.is_hiding ? "  traces: hidden\n" : "  traces: revealed\n";
  return text + proof_system_of(statement.protocol).security_text(statement);
}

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

ProgressBar::ProgressBar(std::vector<std::string_view> stages)
    : stages_(std::move(stages)), stage_(stages_.front()) {
  // A thread of its own keeps the clock running through a long stage.
  if (has_status_line()) {
    painter_ = std::jthread([this](const std::stop_token& stop) { draw_until(stop); });
  }
}

void ProgressBar::begin(std::string_view stage) {
  const std::scoped_lock lock(mutex_);
  stage_ = stage;
  const std::span to_come = std::span(stages_).subspan(n_passed_);
  const auto found = std::ranges::find(to_come, stage);
  if (found != to_come.end()) n_passed_ += found - to_come.begin();
}

void ProgressBar::draw_until(const std::stop_token& stop) {
  const Timer timer;
  std::condition_variable_any sleeper;
  for (auto pause = kQuietTime;; pause = kRedrawTime) {
    std::unique_lock lock(mutex_);
    if (sleeper.wait_for(lock, stop, pause, [&] { return stop.stop_requested(); })) break;
    const std::string line = fmt::format("[{:<{}}] {:.1f} s  {}",
                                         std::string(kBarWidth * n_passed_ / stages_.size(), '#'),
                                         kBarWidth, timer.ms() / 1000, stage_);
    lock.unlock();  // A slow terminal must not hold up the proof.
    show_status(line);
  }
  clear_status();
}

}  // namespace gyre::cli
