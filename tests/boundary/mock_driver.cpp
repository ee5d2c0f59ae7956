// Stands in for the libcuda.so.1 of a driver that supports only CUDA 11.4. With MOCK_CUDA_ERROR
// set, it fails with that number. With MOCK_CUDA_ARCHITECTURE set, it is new enough, and has one
// GPU of that architecture which runs none of the build's code, or with MOCK_CUDA_WORKS two that
// seem to. MOCK_CUDA_NO_POOLS takes their memory pools away.

#include <cstdio>
#include <cstdlib>

namespace {

int setting(const char* name) {
  const char* text = std::getenv(name);
  return text == nullptr ? 0 : static_cast<int>(std::strtol(text, nullptr, 10));
}

int architecture() { return setting("MOCK_CUDA_ARCHITECTURE"); }

}  // namespace

extern "C" {

int cuDriverGetVersion(int* version) {
  *version = architecture() == 0 ? 11040 : 99000;
  return setting("MOCK_CUDA_ERROR");
}

int cuDeviceGetCount(int* count) {
  *count = 1 + setting("MOCK_CUDA_WORKS");
  return 0;
}

int cuDeviceGetName(char* name, int size, int /*device*/) {
  return std::snprintf(name, size, "Mock GPU") < 0 ? 1 : 0;
}

int cuDeviceGetAttribute(int* value, int attribute, int /*device*/) {
  constexpr int kMajor = 75;
  constexpr int kMinor = 76;
  constexpr int kHasMemoryPools = 115;
  *value = 1;
  if (attribute == kHasMemoryPools) *value = 1 - setting("MOCK_CUDA_NO_POOLS");
  if (attribute == kMajor) *value = architecture() / 10;
  if (attribute == kMinor) *value = architecture() % 10;
  return 0;
}

int cuModuleLoadData(void** /*module*/, const void* /*image*/) {
  constexpr int kNoBinaryForGpu = 209;
  return setting("MOCK_CUDA_WORKS") == 0 ? kNoBinaryForGpu : 0;
}
}
