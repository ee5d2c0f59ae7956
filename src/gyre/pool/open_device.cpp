#include "gyre/pool/open_device.hpp"

#include <charconv>

#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/cpu/cpu_ops.hpp"
#include "gyre/gpu/cuda.hpp"
#include "gyre/gpu/gpu_ops.hpp"

namespace gyre::pool {
namespace {

size_t budget_of(const DeviceOptions& options) {
  return options.memory_bytes.value_or(std::numeric_limits<size_t>::max());
}

OpenedDevice open_cpu(const DeviceOptions& options) {
  return {std::make_unique<cpu::CpuOps>(cpu::CpuOptions{.budget_bytes = budget_of(options)})};
}

OpenedDevice open_gpu(int ordinal, const DeviceOptions& options) {
  OpenedDevice device;
  std::unique_ptr<gpu::Driver> driver = gpu::open_cuda_driver(ordinal);
  std::unique_ptr<gpu::Compiler> compiler;
  std::optional<gpu::KernelCache> cache;
  try {
    if (options.compilation != Compilation::kNever) {
      compiler = gpu::open_nvrtc(driver->properties().architecture);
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

int gpu_ordinal(std::string_view choice) {
  if (choice == "gpu") return 0;
  constexpr std::string_view kPrefix = "gpu:";
  if (choice.starts_with(kPrefix)) {
    const char* end = choice.data() + choice.size();
    int ordinal = -1;
    const char* stop = std::from_chars(choice.data() + kPrefix.size(), end, ordinal).ptr;
    if (ordinal >= 0 && stop == end) return ordinal;
    if (ordinal >= 0 && *stop == ',') {
      fail_input("the device {} names several GPUs, and a proof runs on one", quote(choice));
    }
  }
  fail_input("there is no device {}: choose auto, cpu, gpu or gpu:N", quote(choice));
}

}  // namespace

OpenedDevice open_device(std::string_view choice, const DeviceOptions& options) {
  if (choice == "cpu") return open_cpu(options);
  const int ordinal = choice == "auto" ? 0 : gpu_ordinal(choice);
  try {
    return open_gpu(ordinal, options);
  } catch (const Error& error) {
    if (choice != "auto") fail(error.code(), "cannot use {}: {}", choice, error.what());
    OpenedDevice device = open_cpu(options);
    device.notes.push_back(fmt::format("no GPU is used: {}", error.what()));
    return device;
  }
}

}  // namespace gyre::pool
