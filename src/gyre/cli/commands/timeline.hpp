#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

#include "gyre/gyre.hpp"

namespace gyre::cli {

// Notes when the host begins each stage of one proof, for a Chrome trace.
class Timeline {
 public:
  explicit Timeline(std::string_view first_stage) { begin(first_stage); }

  void begin(std::string_view stage);

  // Ends the last stage, and returns the trace with the device's times from the proof's report.
  std::string finish(const ProveReport& report);

  struct Span {
    std::string name;
    double begin_ms = 0;
    double ms = 0;
  };

 private:
  // Returns the present time.
  double end_stage();

  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::vector<Span> host_spans_;
};

}  // namespace gyre::cli
