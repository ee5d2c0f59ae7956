#include <fmt/format.h>

#include <array>
#include <mutex>

#include "gyre/gpu/driver/cuda_api.hpp"
#include "gyre/gpu/driver/nvml.hpp"
#include "gyre/gpu/driver/platform.hpp"

namespace gyre::gpu {
namespace {

// CUDA has no attribute for tensor cores, so the driver is asked to build their instruction.
constexpr const char* kTensorProbe = R"(.version 7.0
.target sm_80
.address_size 64
.visible .entry probe() {
  .reg .b32 a<2>, b, c<2>;
  mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {c0, c1}, {a0, a1}, {b}, {c0, c1};
  ret;
})";

// A proof's time is about half arithmetic and half memory traffic.
double speed_beside_h100(int n_multiprocessors, double clock_ghz, double memory_gb_per_s) {
  const double arithmetic = n_multiprocessors * clock_ghz / (132 * 1.98);
  const double traffic = memory_gb_per_s / 3352;
  return 2 / (1 / arithmetic + 1 / traffic);
}

class CudaPlatform final : public Platform {
 public:
  int n_gpus() const override { return api_.n_devices(); }

  // It spares the start of NVML.
  int architecture_of(int ordinal) const override { return api_.properties(ordinal).architecture; }

  GpuInfo describe(int ordinal) const override {
    const CUdevice device = api_.device(ordinal);
    const DeviceProperties properties = api_.properties(ordinal);
    std::array<char, 32> bus{};
    api_.check(api_.cuDeviceGetPCIBusId(bus.data(), bus.size(), device), "locate the GPU");
    const auto gigahertz = [&](CUdevice_attribute kilohertz) {
      return api_.attribute(device, kilohertz) / 1e6;
    };
    GpuInfo info{.ordinal = ordinal,
                 .name = properties.name,
                 .uuid = uuid_of(ordinal),
                 .pci_bus_id = bus.data(),
                 .compute_capability = properties.architecture,
                 .n_multiprocessors = properties.n_multiprocessors,
                 .total_bytes = properties.total_bytes,
                 .is_integrated = properties.is_integrated};
    // Memory moves data on both edges of its clock.
    info.memory_gb_per_s = 2 * gigahertz(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE) *
                           api_.attribute(device, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH) / 8;
    info.speed = speed_beside_h100(info.n_multiprocessors,
                                   gigahertz(CU_DEVICE_ATTRIBUTE_CLOCK_RATE), info.memory_gb_per_s);
    info.host_gb_per_s = nvml().pcie_gb_per_s(info.uuid);
    const std::optional<size_t> free_bytes = nvml().free_bytes(info.uuid);
    info.free_bytes = free_bytes ? *free_bytes : free_bytes_once_started(device);
    return info;
  }

  GpuLink link(int from, int to) const override {
    GpuLink link = nvml().link(uuid_of(from), uuid_of(to));
    link.from = from;
    link.to = to;
    int is_possible = 0;
    // It is the receiver that reads.
    api_.check(api_.cuDeviceCanAccessPeer(&is_possible, api_.device(to), api_.device(from)),
               "find a GPU's peers");
    link.has_peer_access = is_possible != 0;
    return link;
  }

  std::optional<int> ordinal_of(const std::string& uuid) const override {
    for (int ordinal = 0; ordinal < n_gpus(); ++ordinal) {
      if (uuid_of(ordinal) == uuid) return ordinal;
    }
    return std::nullopt;
  }

  // NVML ignores CUDA_VISIBLE_DEVICES, and answers for just the GPUs whose device files open.
  bool may_access(const std::string& uuid) const override {
    return nvml().free_bytes(uuid).has_value();
  }

  std::optional<bool> has_tensor_cores(int ordinal) const override {
    const CurrentContext current(api_, api_.device(ordinal));
    CUmodule module = nullptr;
    const CUresult result = api_.cuModuleLoadData(&module, kTensorProbe);
    if (result == CUDA_ERROR_INVALID_PTX || result == CUDA_ERROR_NO_BINARY_FOR_GPU) return false;
    // A driver may have no compiler, and Gyre needs none.
    if (result != CUDA_SUCCESS) return std::nullopt;
    api_.cuModuleUnload(module);
    return true;
  }

  std::unique_ptr<Driver> open_driver(int ordinal) override { return open_cuda_driver(ordinal); }

  std::unique_ptr<Compiler> open_compiler(int architecture) const override {
    return open_nvrtc(architecture);
  }

 private:
  // Started on first use, since a proof on a machine's only GPU has no need of it.
  const Nvml& nvml() const {
    std::call_once(nvml_started_, [this] { nvml_ = std::make_unique<Nvml>(); });
    return *nvml_;
  }

  // As NVML and CUDA_VISIBLE_DEVICES write it.
  std::string uuid_of(int ordinal) const {
    CUuuid uuid{};
    api_.check(api_.cuDeviceGetUuid(&uuid, api_.device(ordinal)), "identify the GPU");
    std::string text = "GPU";
    for (size_t i = 0; i < std::size(uuid.bytes); ++i) {
      const bool opens_group = i == 0 || i == 4 || i == 6 || i == 8 || i == 10;
      text += fmt::format("{}{:02x}", opens_group ? "-" : "", static_cast<uint8_t>(uuid.bytes[i]));
    }
    return text;
  }

  size_t free_bytes_once_started(CUdevice device) const {
    const CurrentContext current(api_, device);
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    api_.check(api_.cuMemGetInfo(&free_bytes, &total_bytes), "size the free memory");
    return free_bytes;
  }

  CudaApi api_;
  mutable std::once_flag nvml_started_;
  mutable std::unique_ptr<Nvml> nvml_;
};

}  // namespace

std::shared_ptr<Platform> open_cuda_platform() { return std::make_shared<CudaPlatform>(); }

}  // namespace gyre::gpu
