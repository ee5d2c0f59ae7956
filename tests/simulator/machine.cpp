#include "tests/simulator/machine.hpp"

#include <algorithm>
#include <sstream>
#include <thread>

#include "gyre/base/fail.hpp"
#include "tests/simulator/simulated_driver.hpp"

namespace gyre::simulator {
namespace {

constexpr double kPcieGbPerS = 32;
constexpr double kNvLinkGbPerS = 450;

std::string uuid_of(size_t index) {
  return fmt::format("GPU-00000000-0000-0000-0000-{:012x}", index);
}

// GPUs with MIG in their names are instances of one card.
std::string bus_of(const GpuSpec& spec, const std::string& uuid) {
  const bool is_instance = spec.name.find("MIG") != std::string::npos;
  return fmt::format("0000:{}:00.0", is_instance ? "ff" : uuid.substr(uuid.size() - 2));
}

// As in CUDA, the list ends at the first entry that names no GPU.
std::vector<size_t> visible_among(size_t n_gpus, const char* list) {
  std::vector<size_t> visible;
  if (list == nullptr) {
    while (visible.size() < n_gpus) visible.push_back(visible.size());
    return visible;
  }
  std::istringstream entries(list);
  for (std::string entry; std::getline(entries, entry, ',');) {
    size_t index = 0;
    while (index < n_gpus && entry != std::to_string(index) && entry != uuid_of(index)) ++index;
    if (index == n_gpus) break;
    visible.push_back(index);
  }
  return visible;
}

class BrokenCompiler final : public gpu::Compiler {
 public:
  explicit BrokenCompiler(std::string error) : error_(std::move(error)) {}

  std::string identity() const override { return "broken"; }
  std::string compile(const std::string& /*source*/) const override {
    throw Error(ErrorCode::kDevice, error_);
  }

 private:
  std::string error_;
};

}  // namespace

Machine::Machine(const std::vector<GpuSpec>& specs, const char* visible) {
  for (const size_t index : visible_among(specs.size(), visible)) {
    gpus_.push_back({specs[index], uuid_of(index)});
  }
  for (size_t index = 0; index < specs.size(); ++index) {
    if (specs[index].is_confined == 0) accessible_.insert(uuid_of(index));
  }
}

GpuInfo Machine::describe(int ordinal) const {
  const std::scoped_lock lock(mutex_);
  const Gpu& gpu = gpus_.at(ordinal);
  return {.ordinal = ordinal,
          .name = gpu.spec.name,
          .uuid = gpu.uuid,
          .pci_bus_id = bus_of(gpu.spec, gpu.uuid),
          .compute_capability = 90,
          .n_multiprocessors = 1,  // An odd number, since some grids must be even.
          .total_bytes = gpu.spec.memory,
          .free_bytes = gpu.reported_free_bytes(),
          .is_integrated = gpu.spec.page_cache != 0,
          .memory_gb_per_s = 3352 * gpu.spec.speed,
          .host_gb_per_s = kPcieGbPerS,
          .speed = gpu.spec.speed};
}

GpuLink Machine::link(int from, int to) const {
  const int island = gpus_.at(from).spec.island;
  const bool are_peers = island >= 0 && island == gpus_.at(to).spec.island;
  if (are_peers && island > 0) return {from, to, true, GpuLink::Kind::kNvLink, 0, kNvLinkGbPerS};
  return {from, to, are_peers, GpuLink::Kind::kPcie, are_peers ? 1 : 5, kPcieGbPerS};
}

std::optional<int> Machine::ordinal_of(const std::string& uuid) const {
  const auto found = std::ranges::find(gpus_, uuid, &Gpu::uuid);
  return found == gpus_.end() ? std::nullopt
                              : std::optional(static_cast<int>(found - gpus_.begin()));
}

std::unique_ptr<gpu::Driver> Machine::open_driver(int ordinal) {
  return std::make_unique<SimulatedDriver>(shared_from_this(), ordinal);
}

std::unique_ptr<gpu::Compiler> Machine::open_compiler(int /*architecture*/) const {
  const std::string& error = gpus_.front().spec.compile_error;
  if (error.empty()) fail(ErrorCode::kDevice, "the simulator has no compiler");
  return std::make_unique<BrokenCompiler>(error);
}

void Machine::make_stuck(int ordinal) {
  const std::scoped_lock lock(mutex_);
  gpus_.at(ordinal).is_stuck = true;
}

void Machine::corrupt_largest_buffer(int ordinal) {
  const std::scoped_lock lock(mutex_);
  run_as(ordinal);
  std::span<std::byte> buffer;
  for (const Pool& pool : pools_) {
    if (pool.ordinal != ordinal) continue;
    for (const std::span<std::byte> other : pool.device.in_use()) {
      if (other.size() > buffer.size()) buffer = other;
    }
  }
  if (!buffer.empty()) buffer[buffer.size() / 8 * 4] ^= std::byte{1};
}

size_t Machine::n_launches(int ordinal) const {
  const std::scoped_lock lock(mutex_);
  return gpus_.at(ordinal).n_launches;
}

Machine::Pool::Pool(int gpu, bool is_hidden_from_others)
    : users{gpu},
      arena(is_hidden_from_others ? std::make_unique<Arena>() : nullptr),
      device(arena ? arena.get() : std::pmr::new_delete_resource()),
      ordinal(gpu) {}

Machine::Turn::~Turn() {
  const auto owed = std::exchange(machine_.owed_, {});
  lock_.unlock();
  std::this_thread::sleep_for(owed);
}

void Machine::run_as(int ordinal) {
  for (Pool& pool : pools_) {
    if (pool.arena) pool.arena->set_visible(pool.users.contains(ordinal));
  }
}

void Machine::cut_off_from_peers(int ordinal, bool blanks, const std::function<void()>& work) {
  std::vector<std::pair<std::byte*, std::vector<std::byte>>> saved;
  for (const Pool& pool : pools_) {
    if (pool.ordinal == ordinal || !pool.users.contains(ordinal)) continue;
    for (const std::span<std::byte> buffer : pool.device.in_use()) {
      saved.emplace_back(buffer.data(), std::vector(buffer.begin(), buffer.end()));
      if (blanks) std::ranges::fill(buffer, std::byte{0});
    }
  }
  work();
  for (const auto& [place, bytes] : saved) std::ranges::copy(bytes, place);
}

const DeviceMemory* Machine::memory_with(int ordinal, const void* first, size_t bytes) const {
  for (const Pool& pool : pools_) {
    if (pool.pinned.has(first, bytes)) return &pool.pinned;
    if (pool.users.contains(ordinal) && pool.device.has(first, bytes)) return &pool.device;
  }
  return nullptr;
}

}  // namespace gyre::simulator
