#pragma once

// Standard output has a command's result: JSON with --json, and otherwise text. Standard error has
// everything else. On a terminal its last line is the *status line*, which is drawn over as work
// goes on. Any thread may call these.

#include <mutex>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "gyre/jobs/files/results.hpp"

namespace gyre::cli {

using jobs::exit_code_of;
using jobs::Json;
using jobs::json_line;

// Throws if it cannot be written whole.
void print(std::string_view text);

// A line on standard error. Failing to write it is no reason to stop.
void log(const std::string& message);

// Says so on standard error if a default verifier would reject this proof, or this key's proofs.
void warn_if_weak(const std::string& output, uint32_t security_bits);

// Indented lines.
std::string describe(const Statement& statement);

// False for a pipe, a file, and a terminal that cannot erase a line.
bool has_status_line();
void show_status(std::string_view text);
// The line stays empty for as long as the result is held.
std::unique_lock<std::mutex> clear_status();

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
