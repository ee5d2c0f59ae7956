#pragma once

#include <array>
#include <deque>
#include <vector>

#include "gyre/gpu/driver.hpp"
#include "tests/simulator/block.hpp"
#include "tests/simulator/device_memory.hpp"
#include "tests/simulator/streams.hpp"

namespace gyre::simulator {

// A GPU for tests, which runs the real kernels' source on the host. It ends the program at a misuse
// or a leak. It shows nothing about memory ordering or speed.
class SimulatedDriver final : public gpu::Driver {
 public:
  enum class Call { kAllocate, kAllocatePinned, kCopy, kLaunch };

  SimulatedDriver() = default;
  ~SimulatedDriver() override;

  // Lets `n_successes` more calls of this kind through, and fails the next one only.
  void fail_after(Call call, size_t n_successes);
  size_t n_calls(Call call) const { return counters_[static_cast<size_t>(call)].n_calls; }
  size_t n_allocations_in_use() const { return device_.n_owned(); }

  const gpu::DeviceProperties& properties() const override { return properties_; }

  void* allocate(size_t bytes) override;
  void release(void* memory) noexcept override;
  void trim() override { synchronize(Stream::kCompute); }
  bool is_device_memory(const void* address) override { return device_.owns(address, 1); }
  void* allocate_pinned(size_t bytes) override;
  void release_pinned(void* memory) noexcept override;
  void copy(void* to, const void* from, size_t bytes, Stream stream) override;

  Function builtin_function(const char* name, uint32_t shared_bytes) override;
  // The image is a shared object from HostCompiler.
  Function load_function(const std::string& image, const char* name) override;
  void launch(const Launch& launch) override;

  Event create_event() override;
  void destroy_event(Event event) noexcept override;
  void record(Event event, Stream stream) override;
  void wait_on_stream(Event event, Stream stream) override;
  void wait_on_host(Event event) override;
  // A millisecond passes for each task of a stream.
  double milliseconds_between(Event start, Event end) override;
  void synchronize(Stream stream) override { streams_.run_until(streams_.end_of(stream)); }

 private:
  struct Counter {
    size_t n_calls = 0;
    size_t failing_call = 0;  // Counted from one.
  };

  void count(Call call);
  Function find_function(void* library, const char* name, uint32_t shared_bytes);

  gpu::DeviceProperties properties_{0, "simulator", 90, size_t{16} << 30, 2};
  DeviceMemory device_;
  DeviceMemory pinned_;
  Streams streams_;
  std::deque<HostKernel> kernels_;
  std::vector<void*> libraries_;
  std::array<Counter, 4> counters_;
  size_t n_events_ = 0;
};

}  // namespace gyre::simulator
