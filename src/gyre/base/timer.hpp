#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include "gyre/base/utility.hpp"

namespace gyre {

// Measures the host's time since the timer was made.
class Timer {
 public:
  double ms() const {
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start_)
        .count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

// An NVTX range, which NVIDIA's profilers show for as long as this lives. It may end on another
// thread than it began on. Without a profiler, or in a build without NVTX, it does nothing.
class ProfilerRange : public Immovable {
 public:
  explicit ProfilerRange(const std::string& name);
  ~ProfilerRange();

 private:
  uint64_t id_ = 0;
};

}  // namespace gyre
