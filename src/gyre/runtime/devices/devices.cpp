#include "gyre/runtime/devices/devices.hpp"

#include <algorithm>
#include <future>
#include "gyre/base/fail.hpp"
#include "gyre/base/host_limits.hpp"
#include "gyre/base/text.hpp"
#include "gyre/cpu/cpu_ops.hpp"
#include "gyre/gpu/gpu_ops.hpp"
#include "gyre/runtime/devices/choice.hpp"

namespace gyre::runtime {
namespace {

// The ordinals of the GPUs to open, given those that are left.
using Placement = std::function<std::vector<int>(const Topology&)>;

size_t budget_of(const DeviceOptions& options) {
  return options.memory_bytes.value_or(std::numeric_limits<size_t>::max());
}

std::vector<OpenedDevice> open_cpus(const DeviceOptions& options, size_t count) {
  std::vector<OpenedDevice> devices(count);
  for (OpenedDevice& device : devices) {
    device.ops = std::make_unique<cpu::CpuOps>(cpu::CpuOptions{.budget_bytes = budget_of(options)});
  }
  return devices;
}

OpenedDevice open_gpu(gpu::Platform& platform, int ordinal, const DeviceOptions& options) {
  OpenedDevice device;
  std::future<std::unique_ptr<gpu::Compiler>> loading;  // While the GPU starts.
  if (options.compilation != Compilation::kNever) {
    loading = std::async(std::launch::async | std::launch::deferred, &gpu::Platform::open_compiler,
                         &platform, platform.architecture_of(ordinal));
  }
  std::unique_ptr<gpu::Driver> driver = platform.open_driver(ordinal);
  if (!driver->properties().uses_memory_pool) {
    device.notes.emplace_back("the GPU's memory is allocated without a pool, which is slower");
  }
  std::unique_ptr<gpu::Compiler> compiler;
  std::optional<gpu::KernelCache> cache;
  try {
    if (loading.valid()) {
      compiler = loading.get();
      cache.emplace(gpu::KernelCache::default_folder());
    }
  } catch (const Error& error) {
    if (!compiler && options.compilation == Compilation::kBeforeUse) throw;
    device.notes.push_back(fmt::format(
        "{}: {}", compiler ? "compiled constraints are not cached" : "constraints are interpreted",
        error.what()));
  }
  device.ops = std::make_unique<gpu::GpuOps>(
      std::move(driver), std::move(compiler), std::move(cache),
      gpu::GpuOptions{.budget_bytes = budget_of(options),
                      .waits_for_jit = options.compilation == Compilation::kBeforeUse});
  return device;
}

void gather_notes(std::vector<OpenedDevice>& devices, const Topology& topology) {
  std::vector<std::string> notes;
  for (const GpuInfo& gpu : topology.gpus) {
    if (gpu.fault.empty()) continue;
    notes.push_back(fmt::format("gpu:{} is left out: {}", gpu.ordinal, gpu.fault));
  }
  for (OpenedDevice& device : devices) {
    for (std::string& note : std::exchange(device.notes, {})) {
      if (std::ranges::count(notes, note) == 0) notes.push_back(std::move(note));
    }
  }
  devices.front().notes = std::move(notes);
}

// The GPUs start side by side, since each takes a quarter of a second. After a failure the ranks
// are placed afresh on the rest.
std::vector<OpenedDevice> open_gpus(const Choice& choice, const DeviceOptions& options,
                                    const Placement& place) {
  const std::shared_ptr<gpu::Platform> platform = gpu::open_platform();
  const std::vector<int> candidates = choice.ordinals(*platform);
  // With one there is nothing to choose, so the time to describe it is saved.
  Topology topology = candidates.size() == 1 ? Topology{.gpus = {{.ordinal = candidates[0]}}}
                                             : list_gpus(*platform, choice);
  for (std::vector<int> ordinals; !(ordinals = place(topology)).empty();) {
    std::vector<std::future<OpenedDevice>> starts;
    starts.reserve(ordinals.size());
    for (const int ordinal : ordinals) {
      starts.push_back(std::async(starts.empty() ? std::launch::deferred : std::launch::async,
                                  [&, ordinal] { return open_gpu(*platform, ordinal, options); }));
    }
    std::vector<OpenedDevice> devices;
    for (size_t i = 0; i < starts.size(); ++i) {
      try {
        devices.push_back(starts[i].get());
      } catch (const Error& error) {
        if (candidates.size() == 1) throw;
        leave_out(topology, ordinals[i], error, choice);
      }
    }
    if (devices.size() < starts.size()) continue;
    gather_notes(devices, topology);
    return devices;
  }
  fail(ErrorCode::kDevice, "none of the {} GPUs starts; of GPU 0: {}", candidates.size(),
       topology.gpus.front().fault);
}

std::vector<OpenedDevice> open(std::string_view text, const DeviceOptions& options, size_t n_cpus,
                               const Placement& place) {
  const Choice choice(text);
  if (choice.is_cpu()) return open_cpus(options, n_cpus);
  try {
    return open_gpus(choice, options, place);
  } catch (const Error& error) {
    if (!choice.is_auto()) choice.refuse(error);
    std::vector<OpenedDevice> devices = open_cpus(options, n_cpus);
    devices.front().notes.push_back(fmt::format("no GPU is used: {}", error.what()));
    return devices;
  }
}

}  // namespace

std::vector<OpenedDevice> open_devices(std::string_view choice, const DeviceOptions& options) {
  const uint32_t n_ranks = options.n_ranks;
  if (n_ranks == 0) fail_input("a device needs at least one rank");
  std::vector<std::string> idle;
  std::vector<OpenedDevice> devices = open(choice, options, n_ranks, [&](const Topology& topology) {
    std::vector<int> placement = topology.place_ranks(n_ranks);
    idle.clear();
    for (const GpuInfo& gpu : topology.gpus) {
      if (std::ranges::count(placement, gpu.ordinal) != 0) continue;
      idle.push_back(fmt::format("gpu:{} is named, but is idle with {}", gpu.ordinal,
                                 counted(n_ranks, "rank")));
    }
    return placement;
  });
  std::vector<std::string>& notes = devices.front().notes;
  if (Choice(choice).names_gpus()) notes.insert(notes.end(), idle.begin(), idle.end());
  return devices;
}

OpenedDevice open_device(std::string_view choice, const DeviceOptions& options) {
  DeviceOptions alone = options;
  alone.n_ranks = 1;
  return std::move(open_devices(choice, alone).front());
}

std::vector<OpenedDevice> open_each_device(std::string_view choice, const DeviceOptions& options) {
  return open(choice, options, 1, [](const Topology& topology) { return topology.usable(); });
}

OpenedDevice open_share(std::string_view choice, const DeviceOptions& options, uint32_t rank,
                        uint32_t n_ranks) {
  const Placement own = [&](const Topology& topology) {
    const std::vector<int> placement = topology.place_ranks(n_ranks);
    return placement.empty() ? placement : std::vector{placement[rank]};
  };
  return std::move(open(choice, options, 1, own).front());
}

gpu::GpuOps* as_gpu(Ops& ops) { return dynamic_cast<gpu::GpuOps*>(&ops); }

bool is_integrated_gpu(Ops& ops) {
  gpu::GpuOps* gpu = as_gpu(ops);
  return gpu != nullptr && gpu->driver().properties().is_integrated;
}

size_t free_gpu_bytes(Ops& ops) {
  const size_t live = ops.pool().stats().live_bytes;
  const size_t by_cuda = std::max(ops.capacity_bytes(), live) - live;
  if (!is_integrated_gpu(ops)) return by_cuda;
  // CUDA counts the page cache as used, though the system gives that up on demand.
  const size_t total = as_gpu(ops)->driver().properties().total_bytes;
  return std::max(by_cuda, gpu::less_drivers_share(std::min(free_machine_bytes(), total - live)));
}

}  // namespace gyre::runtime
