#include "tests/simulator/simulated_driver.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>
#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include "gyre/base/fail.hpp"
#include "gyre/io/file.hpp"
#include "tests/simulator/checks.hpp"
#include "tests/support/files.hpp"

namespace gyre::simulator {
namespace {

using Milliseconds = std::chrono::duration<double, std::milli>;

// CUDA's limits on every GPU that Gyre supports.
constexpr uint32_t kMostThreads = 1024;
constexpr uint32_t kMostSharedBytes = 99 << 10;
constexpr size_t kMostArgumentBytes = 4096;

struct Mark {
  std::shared_ptr<Streams> streams;
  Streams::Position position;

  void reach() const { streams->run_until(position); }
};

Mark& mark_of(gpu::Driver::Event event) { return *reinterpret_cast<Mark*>(event); }

std::shared_ptr<Machine> common_machine() {
  static const auto kMachine = std::make_shared<Machine>(std::vector<GpuSpec>(1), nullptr);
  return kMachine;
}

bool strikes(const GpuSpec& spec) {
  if (spec.once.empty()) return true;
  const int file = open(spec.once.c_str(), O_CREAT | O_EXCL | O_WRONLY, 0600);
  return file >= 0 && close(file) == 0;
}

constexpr const char* kCommand = "c++ -std=c++20 -O0 -fPIC -shared -nostdlib -Isrc";
constexpr size_t kMostImageBytes = size_t{64} << 20;

}  // namespace

SimulatedDriver::SimulatedDriver() : SimulatedDriver(common_machine(), 0) {}

SimulatedDriver::SimulatedDriver(std::shared_ptr<Machine> machine, int ordinal)
    : machine_(std::move(machine)) {
  const GpuInfo info = machine_->describe(ordinal);
  properties_ = {ordinal,
                 info.name,
                 info.compute_capability,
                 info.total_bytes,
                 info.n_multiprocessors,
                 info.is_integrated,
                 hardware().spec.has_memory_pools != 0};
  const Machine::Turn turn(*machine_);
  require_unstuck();
  if (hardware().spec.fault == GpuSpec::Fault::kStart && strikes(hardware().spec)) {
    fail(ErrorCode::kDevice, "the simulator would not start");
  }
  pool_ = machine_->pools_.emplace(machine_->pools_.end(), ordinal, machine_->n_gpus() > 1);
}

SimulatedDriver::~SimulatedDriver() {
  const Machine::Turn turn(*machine_);
  streams_->run_all();
  if (n_events_ != 0) fault("{} events were never destroyed", n_events_);
  for (void* library : libraries_) dlclose(library);
  machine_->run_as(properties_.ordinal);
  machine_->pools_.erase(pool_);
}

void SimulatedDriver::fail_after(Call call, size_t n_successes) {
  counters_[static_cast<size_t>(call)].failing_call = n_calls(call) + n_successes + 1;
}

void SimulatedDriver::require_unstuck() const {
  if (hardware().is_stuck) throw Error::fatal("the simulator has a sticky error");
}

void SimulatedDriver::count(Call call) {
  require_unstuck();
  Counter& counter = counters_[static_cast<size_t>(call)];
  if (++counter.n_calls != counter.failing_call) return;
  const bool allocates = call == Call::kAllocate || call == Call::kAllocatePinned;
  fail(allocates ? ErrorCode::kOutOfMemory : ErrorCode::kDevice, "the simulator failed on request");
}

bool SimulatedDriver::survives_launch() {
  using enum GpuSpec::Fault;
  const GpuSpec& spec = hardware().spec;
  if (hardware().n_launches++ != spec.after || spec.fault == kNone || !strikes(spec)) return true;
  if (spec.fault == kError) fail(ErrorCode::kDevice, "the simulator failed on request");
  if (spec.fault == kKill || spec.fault == kStop) raise(spec.fault == kKill ? SIGKILL : SIGSTOP);
  hardware().is_stuck = spec.fault == kSticky;
  require_unstuck();
  return spec.fault != kSkip;
}

void SimulatedDriver::push(Stream stream, std::function<void()> task) {
  streams_->push(stream, [this, task = std::move(task)] {
    machine_->run_as(properties_.ordinal);
    task();
  });
}

void SimulatedDriver::use_links(std::string_view kind, const std::function<void()>& work) {
  const std::string& corrupts = hardware().spec.corrupts;
  const bool blanks = corrupts == kind || corrupts == "both";
  if (!blanks && (corrupts != "writes" || kind != "kernels")) return work();
  machine_->cut_off_from_peers(properties_.ordinal, blanks, work);
}

void* SimulatedDriver::allocate(size_t bytes) {
  const Machine::Turn turn(*machine_);
  count(Call::kAllocate);
  const size_t free_bytes = hardware().spec.memory - hardware().used_bytes;
  if (bytes > free_bytes) {
    fail(ErrorCode::kOutOfMemory, "out of GPU memory: wanted {} bytes, with {} free of {}", bytes,
         free_bytes, hardware().spec.memory);
  }
  hardware().used_bytes += bytes;
  machine_->run_as(properties_.ordinal);
  void* memory = pool_->device.allocate(bytes);
  push(Stream::kCompute, [this, memory] { pool_->device.begin_life(memory); });
  return memory;
}

size_t SimulatedDriver::available_bytes() {
  const Machine::Turn turn(*machine_);
  return hardware().reported_free_bytes();
}

void SimulatedDriver::release(void* memory) noexcept {
  const Machine::Turn turn(*machine_);
  hardware().used_bytes -= pool_->device.disown(memory);
  push(Stream::kCompute, [this, memory] { pool_->device.end_life(memory); });
}

bool SimulatedDriver::is_device_memory(const void* address) {
  const Machine::Turn turn(*machine_);
  require_unstuck();
  return std::ranges::any_of(machine_->pools_, [&](const Machine::Pool& pool) {
    return pool.ordinal == properties_.ordinal && pool.device.owns(address, 1);
  });
}

bool SimulatedDriver::reach(Driver& owner) {
  const Machine::Turn turn(*machine_);
  require_unstuck();
  const auto& peer = dynamic_cast<const SimulatedDriver&>(owner);
  if (peer.machine_ != machine_) fault("a driver reaches for another machine");
  const int from = peer.properties_.ordinal;
  const int to = properties_.ordinal;
  if (from != to && !machine_->link(from, to).has_peer_access) return false;
  peer.pool_->users.insert(to);
  return true;
}

void* SimulatedDriver::allocate_pinned(size_t bytes) {
  const Machine::Turn turn(*machine_);
  count(Call::kAllocatePinned);
  void* memory = pool_->pinned.allocate(bytes);
  pool_->pinned.begin_life(memory);
  return memory;
}

void SimulatedDriver::release_pinned(void* memory) noexcept {
  const Machine::Turn turn(*machine_);
  streams_->run_all();
  pool_->pinned.disown(memory);
  pool_->pinned.end_life(memory);
}

bool SimulatedDriver::is_pinned_memory(const void* first, size_t bytes) {
  const Machine::Turn turn(*machine_);
  require_unstuck();
  return std::ranges::any_of(
      machine_->pools_, [&](const Machine::Pool& pool) { return pool.pinned.owns(first, bytes); });
}

void SimulatedDriver::copy(void* to, const void* from, size_t bytes, Stream stream) {
  copy_runs({to, bytes, from, bytes, bytes, 1}, stream);
}

void SimulatedDriver::copy_runs(const RunCopy& runs, Stream stream) {
  const Machine::Turn turn(*machine_);
  count(Call::kCopy);
  const size_t bytes = runs.n_runs * runs.run_bytes;
  if (bytes == 0) return;
  if (runs.n_runs > 1 && std::min(runs.to_pitch, runs.from_pitch) < runs.run_bytes) {
    fault("the runs of a copy overlap");
  }
  const auto both_ends = [=, this](auto test) {
    const auto passes = [&](const void* first, size_t pitch) {
      const size_t extent = (runs.n_runs - 1) * pitch + runs.run_bytes;
      const DeviceMemory* memory = machine_->memory_with(properties_.ordinal, first, extent);
      return memory != nullptr && (memory->*test)(first, extent);
    };
    return passes(runs.to, runs.to_pitch) && passes(runs.from, runs.from_pitch);
  };
  if (!both_ends(&DeviceMemory::owns)) {
    fault("a copy of {} bytes leaves device and pinned memory that this GPU has reached", bytes);
  }
  push(stream, [=, this] {
    if (hardware().is_stuck) return;
    if (!both_ends(&DeviceMemory::is_alive)) {
      fault("a copy runs before its memory is allocated, or after it is freed");
    }
    use_links("copies", [&] {
      for (size_t i = 0; i < runs.n_runs; ++i) {
        std::memcpy(static_cast<std::byte*>(runs.to) + i * runs.to_pitch,
                    static_cast<const std::byte*>(runs.from) + i * runs.from_pitch, runs.run_bytes);
      }
    });
    machine_->owed_ += Milliseconds(hardware().spec.copy_ms * static_cast<double>(bytes) / 1e6);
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
  const io::TemporaryFolder folder;
  const std::filesystem::path path = folder.path() / "piece.so";
  io::write_file(path, image);
  void* library = dlopen(path.c_str(), RTLD_NOW);
  if (library == nullptr) fail(ErrorCode::kDevice, "an image cannot be loaded: {}", dlerror());
  constexpr uint32_t kSharedBytesUnasked = 48 << 10;
  return find_function(libraries_.emplace_back(library), name, kSharedBytesUnasked);
}

void SimulatedDriver::launch(const Launch& launch) {
  const Machine::Turn turn(*machine_);
  count(Call::kLaunch);
  if (!survives_launch()) return;
  const auto* kernel = reinterpret_cast<const HostKernel*>(launch.function);
  if (launch.n_blocks == 0 || launch.n_threads == 0 || launch.n_threads % 32 != 0 ||
      launch.n_threads > kMostThreads || launch.shared_bytes > kernel->most_shared_bytes ||
      launch.args_bytes > kMostArgumentBytes) {
    fault("{}: a launch of {} blocks of {} threads, with {} shared bytes and {} of arguments",
          kernel->name, launch.n_blocks, launch.n_threads, launch.shared_bytes, launch.args_bytes);
  }
  const auto* first = static_cast<const std::byte*>(launch.args);
  push(Stream::kCompute,
       [this, kernel, grid = Grid{launch.n_blocks, launch.n_threads, launch.shared_bytes},
        args = std::vector(first, first + launch.args_bytes),
        seed = static_cast<uint32_t>(n_calls(Call::kLaunch))] {
         if (hardware().is_stuck) return;
         use_links("kernels", [&] { run_blocks(*kernel, grid, args.data(), seed); });
         machine_->owed_ += Milliseconds(hardware().spec.launch_ms / hardware().spec.speed);
       });
}

void SimulatedDriver::with_context(const std::function<void(void* stream)>& work) {
  {
    const Machine::Turn turn(*machine_);
    streams_->run_until(streams_->end_of(Stream::kCompute));
    machine_->run_as(properties_.ordinal);
  }
  work(this);
}

gpu::Driver::Event SimulatedDriver::create_event() {
  const Machine::Turn turn(*machine_);
  require_unstuck();
  ++n_events_;
  return reinterpret_cast<Event>(new Mark{streams_});
}

void SimulatedDriver::destroy_event(Event event) noexcept {
  const Machine::Turn turn(*machine_);
  --n_events_;
  delete &mark_of(event);
}

void SimulatedDriver::record(Event event, Stream stream) {
  const Machine::Turn turn(*machine_);
  require_unstuck();
  if (mark_of(event).streams != streams_) fault("an event is recorded by another driver");
  mark_of(event).position = streams_->end_of(stream);
}

void SimulatedDriver::wait_on_stream(Event event, Stream stream) {
  const Machine::Turn turn(*machine_);
  require_unstuck();
  streams_->push(stream, [mark = mark_of(event)] { mark.reach(); });
}

void SimulatedDriver::wait_on_host(Event event) {
  const Machine::Turn turn(*machine_);
  require_unstuck();
  mark_of(event).reach();
}

bool SimulatedDriver::has_reached(Event event) {
  const Machine::Turn turn(*machine_);
  require_unstuck();
  const bool was_reached = mark_of(event).streams->has_reached(mark_of(event).position);
  mark_of(event).reach();
  return was_reached;
}

double SimulatedDriver::milliseconds_between(Event start, Event end) {
  const Machine::Turn turn(*machine_);
  require_unstuck();
  const auto time_of = [&](Event event) {
    const Streams::Position position = mark_of(event).position;
    if (!streams_->has_reached(position)) fault("an event is timed before it is reached");
    return static_cast<double>(streams_->time_of(position));
  };
  return time_of(end) - time_of(start);
}

void SimulatedDriver::synchronize(Stream stream) {
  const Machine::Turn turn(*machine_);
  require_unstuck();
  streams_->run_until(streams_->end_of(stream));
}

std::string HostCompiler::identity() const { return kCommand; }

std::string HostCompiler::compile(const std::string& source) const {
  const io::TemporaryFolder folder;
  const std::string input = folder.path() / "piece.cpp";
  const std::string output = folder.path() / "piece.so";
  io::write_file(input, source);
  const std::string command = fmt::format("{} '{}' -o '{}'", kCommand, input, output);
  // NOLINTNEXTLINE(bugprone-command-processor): the command is the constant above, and our paths.
  if (std::system(command.c_str()) != 0) fail(ErrorCode::kDevice, "this failed: {}", command);
  return io::read_file(output, kMostImageBytes);
}

}  // namespace gyre::simulator
