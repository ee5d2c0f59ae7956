#pragma once

#include <cstdint>
#include <string>

namespace gyre {

// An NVTX range, which NVIDIA's profilers show for as long as this lives. It may end on another
// thread than it began on. Without a profiler, or in a build without NVTX, it does nothing.
class ProfilerRange {
 public:
  explicit ProfilerRange(const std::string& name);
  ProfilerRange(const ProfilerRange&) = delete;
  ProfilerRange& operator=(const ProfilerRange&) = delete;
  ~ProfilerRange();

 private:
  uint64_t id_ = 0;
};

}  // namespace gyre
