// Stands in for NVML, and writes its structs by their offsets in nvml.h. A GPU's UUID is a digit:
// 0 and 1 have two NVLinks between them, 2 and 3 have four and three to a switch, and 4 has none.
// 5 and 6 have the most that NVML allows, to the switch.

#include <cstdint>
#include <cstring>

namespace {

enum Result { kSuccess = 0, kNotSupported = 3, kNotFound = 6 };

struct Gpu {
  unsigned bus;
  unsigned n_links;
  bool has_switch;
  unsigned n_lanes;
};

constexpr Gpu kGpus[] = {{0, 2, false, 16}, {1, 2, false, 16}, {2, 4, true, 16}, {3, 3, true, 16},
                         {4, 0, false, 8},  {5, 36, true, 16}, {6, 36, true, 16}};

template <class Value>
int put(void* structure, size_t offset, Value value) {
  std::memcpy(static_cast<char*>(structure) + offset, &value, sizeof(value));
  return kSuccess;
}

int put_bus(void* pci, unsigned bus) {
  std::memset(pci, 0, 68);
  return put(pci, 20, bus);
}

}  // namespace

extern "C" {

int nvmlInit_v2() { return kSuccess; }
int nvmlShutdown() { return kSuccess; }

int nvmlDeviceGetHandleByUUID(const char* uuid, const Gpu** gpu) {
  if (uuid[0] < '0' || uuid[0] > '6') return kNotFound;
  *gpu = &kGpus[uuid[0] - '0'];
  return kSuccess;
}

int nvmlDeviceGetMemoryInfo(const Gpu* gpu, void* memory) {
  return put(memory, 8, uint64_t{gpu->bus} << 32);
}

int nvmlDeviceGetMaxPcieLinkGeneration(const Gpu* /*gpu*/, void* out) { return put(out, 0, 4U); }
int nvmlDeviceGetCurrPcieLinkWidth(const Gpu* gpu, void* out) { return put(out, 0, gpu->n_lanes); }
int nvmlDeviceGetPciInfo_v3(const Gpu* gpu, void* pci) { return put_bus(pci, gpu->bus); }

int nvmlDeviceGetTopologyCommonAncestor(const Gpu* /*a*/, const Gpu* /*b*/, void* level) {
  return put(level, 0, 30);
}

int nvmlDeviceGetNvLinkState(const Gpu* gpu, unsigned link, void* is_active) {
  return gpu->n_links == 0 ? kNotSupported : put(is_active, 0, link < gpu->n_links ? 1 : 0);
}

int nvmlDeviceGetNvLinkRemoteDeviceType(const Gpu* gpu, unsigned /*link*/, void* type) {
  return put(type, 0, gpu->has_switch ? 2 : 0);
}

int nvmlDeviceGetNvLinkRemotePciInfo_v2(const Gpu* gpu, unsigned /*link*/, void* pci) {
  return put_bus(pci, gpu->bus ^ 1);
}

// The GPUs on the switch are of a generation that has only the later field.
int nvmlDeviceGetFieldValues(const Gpu* gpu, int /*count*/, void* value) {
  unsigned field = 0;
  std::memcpy(&field, value, sizeof(field));
  if (field != (gpu->has_switch ? 164 : 90)) return put(value, 28, int{kNotSupported});
  put(value, 28, int{kSuccess});
  return put(value, 32, gpu->has_switch ? 50000U : 25000U);
}

}  // extern "C"
