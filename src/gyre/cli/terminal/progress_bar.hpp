#pragma once

#include <mutex>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

namespace gyre::cli {

// Shows the present stage on the status line, from a second after it is made until it is destroyed.
class ProgressBar {
 public:
  // The stages that may come, in order. The first begins now.
  explicit ProgressBar(std::vector<std::string_view> stages);

  // A stage that is not among those to come is named, and does not move the bar.
  void begin(std::string_view stage);

 private:
  void draw_until(const std::stop_token& stop);

  std::vector<std::string_view> stages_;
  std::mutex mutex_;
  size_t n_passed_ = 0;
  std::string stage_;
  std::jthread painter_;  // Last, so that it ends first.
};

}  // namespace gyre::cli
