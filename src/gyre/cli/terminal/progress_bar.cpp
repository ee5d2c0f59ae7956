#include "gyre/cli/terminal/progress_bar.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <span>

#include "gyre/cli/terminal/output.hpp"

namespace gyre::cli {
namespace {

constexpr std::chrono::milliseconds kQuietTime{1000};
constexpr std::chrono::milliseconds kRedrawTime{100};
constexpr size_t kBarWidth = 32;

}  // namespace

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
  const auto start = std::chrono::steady_clock::now();
  std::condition_variable_any sleeper;
  for (auto pause = kQuietTime;; pause = kRedrawTime) {
    std::unique_lock lock(mutex_);
    if (sleeper.wait_for(lock, stop, pause, [&] { return stop.stop_requested(); })) break;
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    const std::string line = fmt::format("[{:<{}}] {:.1f} s  {}",
                                         std::string(kBarWidth * n_passed_ / stages_.size(), '#'),
                                         kBarWidth, elapsed.count(), stage_);
    lock.unlock();  // A slow terminal must not hold up the proof.
    show_status(line);
  }
  clear_status();
}

}  // namespace gyre::cli
