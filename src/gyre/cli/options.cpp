#include "gyre/cli/options.hpp"

#include <charconv>
#include <chrono>
#include <cmath>
#include <cstdlib>
#include <map>

#include "gyre/base/fail.hpp"
#include "gyre/base/host_limits.hpp"
#include "gyre/base/text.hpp"
#include "gyre/cli/launch.hpp"
#include "gyre/cli/terminal/output.hpp"
#include "gyre/gpu/driver/driver.hpp"
#include "gyre/protocol/inputs.hpp"
#include "gyre/runtime/processes.hpp"
#include "gyre/runtime/ranks.hpp"

namespace gyre::cli {
namespace {

size_t parse_size(const std::string& text) {
  const std::map<std::string, double> units = {
      {"", 1},      {"b", 1},        {"kb", 1e3},     {"mb", 1e6},     {"gb", 1e9},
      {"tb", 1e12}, {"kib", 0x1p10}, {"mib", 0x1p20}, {"gib", 0x1p30}, {"tib", 0x1p40}};
  double number = 0;
  const char* end = text.data() + text.size();
  std::string unit =
      lower_case({std::from_chars(text.data(), end, number, std::chars_format::fixed).ptr, end});
  std::erase(unit, ' ');
  const double bytes = units.contains(unit) ? number * units.at(unit) : 0;
  if (!std::isfinite(bytes) || bytes < 1 || bytes >= 0x1p63) {
    fail_input("--memory takes bytes or a size like 6GiB or 3.5GB, not {}", quote(text));
  }
  return static_cast<size_t>(bytes);
}

Compilation compilation_named(const std::string& name) {
  if (name == "background") return Compilation::kInBackground;
  if (name == "first") return Compilation::kBeforeUse;
  if (name == "never") return Compilation::kNever;
  fail_input("--compile takes background, first or never, not {}", quote(name));
}

DeviceOptions device_options(const Arguments& arguments, Compilation by_default) {
  DeviceOptions options{.compilation =
                            arguments.compile ? compilation_named(*arguments.compile) : by_default};
  options.n_ranks = arguments.n_ranks.value_or(1);
  if (arguments.memory) options.memory_bytes = parse_size(*arguments.memory);
  return options;
}

constexpr Compilation kForOneJob = Compilation::kInBackground;

Device announced(const Arguments& arguments, Device device) {
  if (!is_first_process(arguments)) return device;
  log(fmt::format("using {} ({})", device.name(), device.description()));
  for (const std::string& note : device.notes()) log(note);
  return device;
}

}  // namespace

WorkerOptions worker_options(const Arguments& arguments, Compilation by_default) {
  return {device_options(arguments, by_default), arguments.n_workers, arguments.n_lanes};
}

Schedule schedule_of(const Arguments& arguments) {
  const std::string name = arguments.schedule.value_or("dynamic");
  if (name == "dynamic") return Schedule::kDynamic;
  if (name == "round-robin") return Schedule::kRoundRobin;
  if (name == "weighted") return Schedule::kWeighted;
  if (name == "memory") return Schedule::kMemory;
  fail_input("--schedule takes dynamic, round-robin, weighted or memory, not {}", quote(name));
}

Device open_device(const Arguments& arguments, Compilation by_default) {
  const DeviceOptions options = device_options(arguments, by_default);
  return announced(arguments,
                   arguments.processes == nullptr
                       ? Device::open(arguments.device, options)
                       : runtime::open_device(*arguments.processes, arguments.device, options));
}

void shorten_gpu_start() {
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", std::to_string(gpu::Driver::kStreams).c_str(), 0);
}

DeviceForJob::DeviceForJob(const Arguments& arguments) : arguments_(arguments) {
  if (arguments.device == "cpu" || arguments.processes != nullptr) return;
  if (arguments.n_ranks.value_or(1) == 1) shorten_gpu_start();
  early_ = std::async([choice = arguments.device, options = device_options(arguments, kForOneJob)] {
    Device device = Device::open(choice, options);
    state_of(device).ops().warm_up();
    return device;
  });
}

// The start keeps a core busy, and all threads would wait at each barrier for one that shares it.
ResourceShare DeviceForJob::share_meanwhile() const {
  constexpr uint32_t kLeastToSpareOne = 8;
  ResourceShare share = current_share();
  const bool is_starting =
      early_.valid() && early_.wait_for(std::chrono::seconds(0)) != std::future_status::ready;
  if (is_starting && share.n_threads >= std::max(usable_cores(), kLeastToSpareOne)) {
    --share.n_threads;
  }
  return share;
}

Traces DeviceForJob::load_traces(const Air& air) const {
  // A machine without a GPU has opened its CPU by then, and no GPU starts so soon.
  constexpr std::chrono::milliseconds kTimeToFindNoGpu{10};
  constexpr size_t kLeastPackedCells = size_t{1} << 24;  // Fewer are uploaded in 3 ms.
  const auto is_cpu = [&] {
    return arguments_.device == "auto" &&
           early_.wait_for(kTimeToFindNoGpu) == std::future_status::ready &&
           early_.get().name() == "cpu";
  };
  const bool packs = early_.valid() && arguments_.n_ranks.value_or(1) == 1 && !is_cpu();
  // If the host must unpack a table, it has both forms for a moment.
  const size_t room_words = std::min(free_machine_bytes(), free_process_bytes()) / sizeof(uint32_t);
  const PackedSizes sizes{kLeastPackedCells, room_words / 3};
  return protocol::traces_in(state_of(air), arguments_.job.traces,
                             packs ? std::optional(sizes) : std::nullopt);
}

Device DeviceForJob::take(const Air& air, const Traces& traces, const ProveOptions& options) {
  const std::shared_future<Device> early = std::exchange(early_, {});
  if (!early.valid()) return open_device(arguments_, kForOneJob);
  Arguments chosen = arguments_;
  if (chosen.device == "auto" && !chosen.n_ranks) {
    early.wait();  // Or it would take memory while that is measured.
    chosen.n_ranks =
        best_n_ranks(chosen.device, device_options(chosen, kForOneJob), air, traces, options);
    if (chosen.n_ranks != 1U) return open_device(chosen, kForOneJob);
  }
  return announced(chosen, early.get());
}

}  // namespace gyre::cli
