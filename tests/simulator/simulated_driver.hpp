#pragma once

#include <array>
#include <deque>
#include <vector>
#include "gyre/gpu/driver/driver.hpp"
#include "gyre/gpu/jit/compiler.hpp"
#include "tests/simulator/block.hpp"
#include "tests/simulator/machine.hpp"
#include "tests/simulator/streams.hpp"

namespace gyre::simulator {

// A GPU for tests, which runs the real kernels' source on the host. It ends the program at a misuse
// or a leak, and a kernel that touches a GPU which it has not reached dies of a segmentation fault.
// It shows nothing about memory ordering or speed.
class SimulatedDriver final : public gpu::Driver {
 public:
  enum class Call { kAllocate, kAllocatePinned, kCopy, kLaunch };

  // All that are made this way are of one GPU.
  SimulatedDriver();
  SimulatedDriver(std::shared_ptr<Machine> machine, int ordinal);
  ~SimulatedDriver() override;

  // Lets `n_successes` more calls of this kind through, and fails the next one only.
  void fail_after(Call call, size_t n_successes);
  size_t n_calls(Call call) const { return counters_[static_cast<size_t>(call)].n_calls; }
  size_t n_allocations_in_use() const { return pool_->device.n_owned(); }

  const gpu::DeviceProperties& properties() const override { return properties_; }

  void* allocate(size_t bytes) override;
  size_t available_bytes() override;
  void release(void* memory) noexcept override;
  void trim() override { synchronize(Stream::kCompute); }
  bool is_device_memory(const void* address) override;
  bool reach(Driver& owner) override;
  void* allocate_pinned(size_t bytes) override;
  void release_pinned(void* memory) noexcept override;
  bool is_pinned_memory(const void* first, size_t bytes) override;
  void copy(void* to, const void* from, size_t bytes, Stream stream) override;
  void copy_runs(const RunCopy& runs, Stream stream) override;

  Function builtin_function(const char* name, uint32_t shared_bytes) override;
  // The image is a shared object from HostCompiler.
  Function load_function(const std::string& image, const char* name) override;
  void launch(const Launch& launch) override;
  // The stream has drained, so in a program of one thread `work` may touch this GPU's memory.
  void with_context(const std::function<void(void* stream)>& work) override;

  Event create_event() override;
  void destroy_event(Event event) noexcept override;
  void record(Event event, Stream stream) override;
  void wait_on_stream(Event event, Stream stream) override;
  void wait_on_host(Event event) override;
  // Asking does the work, as a caller who asks until it is done needs.
  bool has_reached(Event event) override;
  // A millisecond passes for each task of a stream.
  double milliseconds_between(Event start, Event end) override;
  void synchronize(Stream stream) override;

 private:
  struct Counter {
    size_t n_calls = 0;
    size_t failing_call = 0;  // Counted from one.
  };

  Machine::Gpu& hardware() const { return machine_->gpus_[properties_.ordinal]; }
  void require_unstuck() const;
  void count(Call call);
  // Returns whether the launch is to run.
  bool survives_launch();
  // The task sees just the memory that this GPU may touch.
  void push(Stream stream, std::function<void()> task);
  // `kind` is as in GpuSpec::corrupts.
  void use_links(std::string_view kind, const std::function<void()>& work);
  Function find_function(void* library, const char* name, uint32_t shared_bytes);

  std::shared_ptr<Machine> machine_;
  gpu::DeviceProperties properties_;
  std::list<Machine::Pool>::iterator pool_;
  // Other drivers may still wait for its events when this one is gone.
  std::shared_ptr<Streams> streams_ = std::make_shared<Streams>();
  std::deque<HostKernel> kernels_;
  std::vector<void*> libraries_;
  std::array<Counter, 4> counters_;
  size_t n_events_ = 0;
};

// Stands in for NVRTC: builds a shared object with `c++`. The working directory must be the
// project's root.
class HostCompiler final : public gpu::Compiler {
 public:
  std::string identity() const override;
  std::string compile(const std::string& source) const override;
};

}  // namespace gyre::simulator
