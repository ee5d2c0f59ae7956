#include "gyre/gpu/driver/nvml.hpp"

#include <algorithm>
#include <array>
#include <cstdint>

#include "gyre/base/shared_library.hpp"

namespace gyre::gpu {
namespace {

// The few parts of NVML's stable interface that are used, since toolkits often come without its
// header. Every function returns zero for success, and enumerations are ints.
struct NvmlGpu;
using Gpu = NvmlGpu*;

struct MemoryInfo {
  uint64_t total, free, used;
};

struct PciInfo {
  std::array<char, 16> short_name;
  unsigned domain, bus, device, product, subsystem;
  std::array<char, 32> name;
};

struct FieldValue {
  unsigned field, scope;
  int64_t timestamp, latency;
  int type, result;
  unsigned value, upper_value;
};

constexpr unsigned kMostNvLinks = 36;
constexpr int kSwitch = 2;
// Both are in MB/s. Later GPUs have only the second, whose scope is a link.
constexpr std::array<unsigned, 2> kNvLinkSpeedFields{90, 164};

// A lane's rate in one direction, less the line code, by generation.
constexpr std::array kPcieLaneGbPerS{0.25, 0.5, 0.985, 1.969, 3.938, 7.563};

}  // namespace

struct Nvml::Api {
  SharedLibrary library;

  template <class... Args>
  bool call(const char* name, Args... args) const {
    auto* function = library.find_if_present<int(Args...)>(name);
    return function != nullptr && function(args...) == 0;
  }

  Gpu find(const std::string& uuid) const {
    Gpu gpu = nullptr;
    return call("nvmlDeviceGetHandleByUUID", uuid.c_str(), &gpu) ? gpu : nullptr;
  }

  std::optional<double> nvlink_gb_per_s(Gpu gpu, unsigned link) const {
    for (const unsigned field : kNvLinkSpeedFields) {
      FieldValue speed{.field = field, .scope = link};
      if (call("nvmlDeviceGetFieldValues", gpu, 1, &speed) && speed.result == 0 &&
          speed.value > 0) {
        return speed.value / 1e3;
      }
    }
    return std::nullopt;
  }

  // The links of a GPU that end at `peer`, and those that end at a switch.
  struct NvLinks {
    unsigned n_direct = 0;
    unsigned n_switched = 0;
    std::optional<double> gb_per_s;  // Of one.
  };

  NvLinks nvlinks(Gpu gpu, Gpu peer) const {
    NvLinks links;
    PciInfo wanted{};
    const bool is_located = call("nvmlDeviceGetPciInfo_v3", peer, &wanted);
    for (unsigned link = 0; link < kMostNvLinks; ++link) {
      int is_active = 0;
      if (!call("nvmlDeviceGetNvLinkState", gpu, link, &is_active) || is_active == 0) continue;
      if (!links.gb_per_s) links.gb_per_s = nvlink_gb_per_s(gpu, link);
      int type = 0;
      PciInfo far{};
      if (call("nvmlDeviceGetNvLinkRemoteDeviceType", gpu, link, &type) && type == kSwitch) {
        ++links.n_switched;
      } else if (is_located && call("nvmlDeviceGetNvLinkRemotePciInfo_v2", gpu, link, &far) &&
                 far.domain == wanted.domain && far.bus == wanted.bus &&
                 far.device == wanted.device) {
        ++links.n_direct;
      }
    }
    return links;
  }
};

Nvml::Nvml(const char* library) : api_(new Api{SharedLibrary(library)}) {
  if (!api_->library.is_loaded() || !api_->call("nvmlInit_v2")) api_.reset();
}

Nvml::~Nvml() {
  if (api_) api_->call("nvmlShutdown");
}

std::optional<size_t> Nvml::free_bytes(const std::string& uuid) const {
  Gpu gpu = api_ ? api_->find(uuid) : nullptr;
  MemoryInfo memory{};
  if (gpu == nullptr || !api_->call("nvmlDeviceGetMemoryInfo", gpu, &memory)) return std::nullopt;
  return memory.free;
}

// An idle GPU drops to the first generation, so the current one would mislead.
std::optional<double> Nvml::pcie_gb_per_s(const std::string& uuid) const {
  Gpu gpu = api_ ? api_->find(uuid) : nullptr;
  unsigned generation = 0;
  unsigned n_lanes = 0;
  if (gpu == nullptr || !api_->call("nvmlDeviceGetMaxPcieLinkGeneration", gpu, &generation) ||
      !api_->call("nvmlDeviceGetCurrPcieLinkWidth", gpu, &n_lanes) || generation == 0 ||
      generation > kPcieLaneGbPerS.size() || n_lanes == 0) {
    return std::nullopt;
  }
  return kPcieLaneGbPerS[generation - 1] * n_lanes;
}

GpuLink Nvml::link(const std::string& from, const std::string& to) const {
  Gpu source = api_ ? api_->find(from) : nullptr;
  Gpu target = api_ ? api_->find(to) : nullptr;
  if (source == nullptr || target == nullptr) return {};
  const Api::NvLinks outward = api_->nvlinks(source, target);
  const unsigned n_links =
      outward.n_direct + std::min(outward.n_switched, api_->nvlinks(target, source).n_switched);
  if (n_links > 0) {
    GpuLink link{.kind = GpuLink::Kind::kNvLink};
    if (outward.gb_per_s) link.gb_per_s = n_links * *outward.gb_per_s;
    return link;
  }
  GpuLink link{.kind = GpuLink::Kind::kPcie};
  int level = 0;  // In tens.
  link.distance =
      api_->call("nvmlDeviceGetTopologyCommonAncestor", source, target, &level) ? level / 10 : 5;
  // Empty if either is, since that compares as less.
  link.gb_per_s = std::min(pcie_gb_per_s(from), pcie_gb_per_s(to));
  return link;
}

}  // namespace gyre::gpu
