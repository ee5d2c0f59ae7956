#pragma once

// gpu/driver is all that Gyre asks of CUDA. Its libraries are loaded at run time, so that one
// program runs with or without a GPU.
//
// - A *platform* (platform.hpp) lists the GPUs that the process sees, and opens them.
// - A *driver* is one opened GPU: its memory, three streams, events and loaded kernels.
// - *Pinned* memory is host memory that is locked in place, so that a GPU can use it directly.
// - *Peer access* lets one GPU use another's memory without going through the host.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "gyre/base/utility.hpp"

namespace gyre::gpu {

struct DeviceProperties {
  int ordinal = 0;
  std::string name;
  int architecture = 0;  // 90 for compute capability 9.0.
  size_t total_bytes = 0;
  int n_multiprocessors = 0;
  bool is_integrated = false;     // Its memory is the host's.
  bool uses_memory_pool = true;   // Otherwise it makes plain allocations, which are slower.
  bool has_fast_doubles = false;  // As fast as its products of integers.
};

// Of a GPU's free memory the driver needs some for kernels that are loaded later and for their
// stacks, and for rounding allocations up.
inline size_t less_drivers_share(size_t free_bytes) {
  const size_t share = (size_t{256} << 20) + free_bytes / 32;
  return free_bytes > share ? free_bytes - share : 0;
}

// The little of CUDA that the backend uses, for one device. Tests put a simulator behind it.
// Every failure is thrown as an Error, except when giving something back. Several threads may call
// it at once, but only one may load functions.
class Driver : public Polymorphic {
 public:
  // Uploads and copies from peers use different links, so neither queues behind the other.
  enum class Stream { kCompute, kCopy, kPeerCopy };
  static constexpr size_t kStreams = 3;
  struct EventHandle;
  struct FunctionHandle;
  using Event = EventHandle*;
  using Function = FunctionHandle*;

  struct Launch {
    Function function = nullptr;
    uint32_t n_blocks = 0;
    uint32_t n_threads = 0;
    uint32_t shared_bytes = 0;
    const void* args = nullptr;
    size_t args_bytes = 0;
  };

  // Runs of equal length, which start a pitch apart on each side.
  struct RunCopy {
    void* to = nullptr;
    size_t to_pitch = 0;
    const void* from = nullptr;
    size_t from_pitch = 0;
    size_t run_bytes = 0;
    size_t n_runs = 0;
    bool stays_whole = false;  // For a link so fast that a call for each run would hold it up.
  };

  virtual const DeviceProperties& properties() const = 0;

  // Allocation and release take effect in the order of the compute stream.
  virtual void* allocate(size_t bytes) = 0;
  virtual void release(void* memory) noexcept = 0;
  virtual void trim() = 0;
  // How much more `allocate` could give now.
  virtual size_t available_bytes() = 0;
  virtual bool is_device_memory(const void* address) = 0;
  // Lets this driver's kernels and copies use the memory of `owner`, which is of the same platform.
  // Returns false if the two GPUs have no peer access. The access may be faulty: see
  // probe_peer_access in transfer/peers.hpp.
  virtual bool reach(Driver& owner) = 0;

  // Host memory that every GPU's copies and kernels reach at the same address. Releasing waits for
  // this device.
  virtual void* allocate_pinned(size_t bytes) = 0;
  virtual void release_pinned(void* memory) noexcept = 0;
  // This also recognises memory that the caller has pinned through CUDA.
  virtual bool is_pinned_memory(const void* first, size_t bytes) = 0;

  // Between device and pinned memory, in any direction.
  virtual void copy(void* to, const void* from, size_t bytes, Stream stream) = 0;
  virtual void copy_runs(const RunCopy& runs, Stream stream) = 0;

  // Functions stay loaded as long as the driver.
  virtual Function builtin_function(const char* name, uint32_t shared_bytes) = 0;
  virtual Function load_function(const std::string& image, const char* name) = 0;
  virtual void launch(const Launch& launch) = 0;
  // For other users of CUDA: calls `work` with the context current, and the compute stream's
  // handle.
  virtual void with_context(const std::function<void(void* stream)>& work) = 0;

  virtual Event create_event() = 0;
  virtual void destroy_event(Event event) noexcept = 0;
  virtual void record(Event event, Stream stream) = 0;
  // An event that was never recorded counts as reached. A stream may wait for another GPU's.
  virtual void wait_on_stream(Event event, Stream stream) = 0;
  virtual void wait_on_host(Event event) = 0;
  virtual bool has_reached(Event event) = 0;
  virtual double milliseconds_between(Event start, Event end) = 0;

  virtual void synchronize(Stream stream) = 0;

  // Waits until the compute stream has overwritten these pinned words, which all held kAwaitedWord.
  // It may write that same value.
  static constexpr uint32_t kAwaitedWord = 0xfffffffe;
  virtual void await(std::span<const uint32_t> /*words*/) { synchronize(Stream::kCompute); }
};

class OwnedEvent {
 public:
  explicit OwnedEvent(Driver& driver) : event_(driver.create_event(), {&driver}) {}
  Driver::Event get() const { return event_.get(); }

 private:
  struct Destroy {
    Driver* driver;
    void operator()(Driver::Event event) const { driver->destroy_event(event); }
  };
  std::unique_ptr<Driver::EventHandle, Destroy> event_;
};

// Later work on the second stream waits for the work so far on the first.
inline void order_streams(Driver& first, Driver::Stream first_stream, Driver& second,
                          Driver::Stream second_stream) {
  const OwnedEvent reached(first);
  first.record(reached.get(), first_stream);
  second.wait_on_stream(reached.get(), second_stream);
}

class PinnedBuffer {
 public:
  explicit PinnedBuffer(Driver& driver) : memory_(nullptr, {&driver}) {}

  std::byte* data() const { return memory_.get(); }
  size_t size() const { return size_; }

  // Growing loses the contents.
  void reserve(size_t bytes) {
    if (bytes <= size_) return;
    memory_.reset();
    size_ = 0;
    memory_.reset(static_cast<std::byte*>(memory_.get_deleter().driver->allocate_pinned(bytes)));
    size_ = bytes;
  }

 private:
  struct Release {
    Driver* driver;
    void operator()(std::byte* memory) const { driver->release_pinned(memory); }
  };
  std::unique_ptr<std::byte, Release> memory_;
  size_t size_ = 0;
};

}  // namespace gyre::gpu
