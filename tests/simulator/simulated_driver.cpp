#include "tests/simulator/simulated_driver.hpp"

#include <dlfcn.h>

#include <cstring>

#include "gyre/base/fail.hpp"
#include "gyre/io/file.hpp"
#include "tests/simulator/fault.hpp"
#include "tests/simulator/temporary_folder.hpp"

namespace gyre::simulator {
namespace {

// CUDA's limits on every GPU that Gyre supports.
constexpr uint32_t kMostThreads = 1024;
constexpr uint32_t kMostSharedBytes = 99 << 10;
constexpr size_t kMostArgumentBytes = 4096;

Streams::Position& position_of(gpu::Driver::Event event) {
  return *reinterpret_cast<Streams::Position*>(event);
}

}  // namespace

SimulatedDriver::~SimulatedDriver() {
  streams_.run_all();
  if (n_events_ != 0) fault("{} events were never destroyed", n_events_);
  for (void* library : libraries_) dlclose(library);
}

void SimulatedDriver::fail_after(Call call, size_t n_successes) {
  counters_[static_cast<size_t>(call)].failing_call = n_calls(call) + n_successes + 1;
}

void SimulatedDriver::count(Call call) {
  Counter& counter = counters_[static_cast<size_t>(call)];
  if (++counter.n_calls != counter.failing_call) return;
  const bool allocates = call == Call::kAllocate || call == Call::kAllocatePinned;
  fail(allocates ? ErrorCode::kOutOfMemory : ErrorCode::kDevice, "the simulator failed on request");
}

void* SimulatedDriver::allocate(size_t bytes) {
  count(Call::kAllocate);
  void* memory = device_.allocate(bytes);
  streams_.push(Stream::kCompute, [this, memory] { device_.begin_life(memory); });
  return memory;
}

void SimulatedDriver::release(void* memory) noexcept {
  device_.disown(memory);
  streams_.push(Stream::kCompute, [this, memory] { device_.end_life(memory); });
}

void* SimulatedDriver::allocate_pinned(size_t bytes) {
  count(Call::kAllocatePinned);
  void* memory = pinned_.allocate(bytes);
  pinned_.begin_life(memory);
  return memory;
}

void SimulatedDriver::release_pinned(void* memory) noexcept {
  streams_.run_all();
  pinned_.disown(memory);
  pinned_.end_life(memory);
}

void SimulatedDriver::copy(void* to, const void* from, size_t bytes, Stream stream) {
  count(Call::kCopy);
  if (bytes == 0) return;
  const std::array<const void*, 2> ends{to, from};
  for (const void* end : ends) {
    if (!device_.owns(end, bytes) && !pinned_.owns(end, bytes)) {
      fault("a copy of {} bytes leaves device and pinned memory", bytes);
    }
  }
  streams_.push(stream, [=, this] {
    for (const void* end : ends) {
      if (!device_.is_alive(end, bytes) && !pinned_.is_alive(end, bytes)) {
        fault("a copy runs before its memory is allocated, or after it is freed");
      }
    }
    std::memcpy(to, from, bytes);
  });
}

gpu::Driver::Function SimulatedDriver::find_function(void* library, const char* name,
                                                     uint32_t shared_bytes) {
  const auto entry = reinterpret_cast<decltype(HostKernel::entry)>(dlsym(library, name));
  if (entry == nullptr) fault("there is no kernel {}", name);
  if (shared_bytes > kMostSharedBytes) fault("{} asks for too much shared memory", name);
  kernels_.push_back({name, entry, shared_bytes});
  return reinterpret_cast<Function>(&kernels_.back());
}

gpu::Driver::Function SimulatedDriver::builtin_function(const char* name, uint32_t shared_bytes) {
  return find_function(RTLD_DEFAULT, name, shared_bytes);
}

gpu::Driver::Function SimulatedDriver::load_function(const std::string& image, const char* name) {
  const TemporaryFolder folder;
  const std::filesystem::path path = folder.path() / "piece.so";
  io::write_file(path, image);
  void* library = dlopen(path.c_str(), RTLD_NOW);
  if (library == nullptr) fail(ErrorCode::kDevice, "an image cannot be loaded: {}", dlerror());
  return find_function(libraries_.emplace_back(library), name, 0);
}

void SimulatedDriver::launch(const Launch& launch) {
  count(Call::kLaunch);
  const auto* kernel = reinterpret_cast<const HostKernel*>(launch.function);
  if (launch.n_blocks == 0 || launch.n_threads == 0 || launch.n_threads % 32 != 0 ||
      launch.n_threads > kMostThreads || launch.shared_bytes > kernel->most_shared_bytes ||
      launch.args_bytes > kMostArgumentBytes) {
    fault("{}: a launch of {} blocks of {} threads, with {} shared bytes and {} of arguments",
          kernel->name, launch.n_blocks, launch.n_threads, launch.shared_bytes, launch.args_bytes);
  }
  const auto* first = static_cast<const std::byte*>(launch.args);
  streams_.push(Stream::kCompute,
                [kernel, grid = Grid{launch.n_blocks, launch.n_threads, launch.shared_bytes},
                 args = std::vector(first, first + launch.args_bytes),
                 seed = static_cast<uint32_t>(n_calls(Call::kLaunch))] {
                  run_blocks(*kernel, grid, args.data(), seed);
                });
}

gpu::Driver::Event SimulatedDriver::create_event() {
  ++n_events_;
  return reinterpret_cast<Event>(new Streams::Position);
}

void SimulatedDriver::destroy_event(Event event) noexcept {
  --n_events_;
  delete &position_of(event);
}

void SimulatedDriver::record(Event event, Stream stream) {
  position_of(event) = streams_.end_of(stream);
}

void SimulatedDriver::wait_on_stream(Event event, Stream stream) {
  streams_.push(stream, [this, position = position_of(event)] { streams_.run_until(position); });
}

void SimulatedDriver::wait_on_host(Event event) { streams_.run_until(position_of(event)); }

double SimulatedDriver::milliseconds_between(Event start, Event end) {
  if (!streams_.has_reached(position_of(start)) || !streams_.has_reached(position_of(end))) {
    fault("an event is timed before it is reached");
  }
  return static_cast<double>(streams_.time_of(position_of(end))) -
         static_cast<double>(streams_.time_of(position_of(start)));
}

}  // namespace gyre::simulator
