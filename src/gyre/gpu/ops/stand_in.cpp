// The stand-in is the backend itself, on a driver that does nothing. It has no compiler, since
// interpreting a tape takes no less memory than running its code.

#include <sys/mman.h>

#include <unordered_map>

#include "gyre/base/fail.hpp"
#include "gyre/gpu/gpu_ops.hpp"
#include "gyre/hal/stand_in.hpp"

namespace gyre::gpu {
namespace {

class IdleDriver final : public Driver {
 public:
  explicit IdleDriver(DeviceProperties properties) : properties_(std::move(properties)) {}

  const DeviceProperties& properties() const override { return properties_; }

  void* allocate(size_t /*bytes*/) override { return StandInPool::address(); }
  void release(void* /*memory*/) noexcept override {}
  void trim() override {}
  size_t available_bytes() override { return 0; }
  bool is_device_memory(const void* /*address*/) override { return true; }
  bool reach(Driver& /*owner*/) override { return true; }

  // The host reads and writes this memory. The system supplies only the pages that it touches.
  void* allocate_pinned(size_t bytes) override {
    void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) {  // NOLINT(performance-no-int-to-ptr)
      fail(ErrorCode::kOutOfMemory, "the system refused {} bytes of addresses", bytes);
    }
    sizes_[memory] = bytes;
    return memory;
  }
  void release_pinned(void* memory) noexcept override {
    munmap(memory, sizes_.extract(memory).mapped());
  }
  bool is_pinned_memory(const void* /*first*/, size_t /*bytes*/) override { return false; }
  void copy(void* /*to*/, const void* /*from*/, size_t /*bytes*/, Stream /*stream*/) override {}
  void copy_runs(const RunCopy& /*runs*/, Stream /*stream*/) override {}

  Function builtin_function(const char* /*name*/, uint32_t /*shared_bytes*/) override { return {}; }
  Function load_function(const std::string& /*image*/, const char* /*name*/) override { return {}; }
  void launch(const Launch& /*launch*/) override {}
  void with_context(const std::function<void(void* stream)>& work) override { work(nullptr); }

  Event create_event() override { return {}; }
  void destroy_event(Event /*event*/) noexcept override {}
  void record(Event /*event*/, Stream /*stream*/) override {}
  void wait_on_stream(Event /*event*/, Stream /*stream*/) override {}
  void wait_on_host(Event /*event*/) override {}
  bool has_reached(Event /*event*/) override { return true; }
  double milliseconds_between(Event /*start*/, Event /*end*/) override { return 0; }
  void synchronize(Stream /*stream*/) override {}

 private:
  DeviceProperties properties_;
  std::unordered_map<void*, size_t> sizes_;
};

}  // namespace

std::unique_ptr<Ops> GpuOps::make_stand_in() const {
  GpuOptions options = options_;
  options.budget_bytes = std::numeric_limits<size_t>::max();
  options.reads_traces = false;
  return std::make_unique<GpuOps>(std::make_unique<IdleDriver>(driver_->properties()), nullptr,
                                  std::nullopt, options);
}

}  // namespace gyre::gpu
