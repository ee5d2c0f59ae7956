// Stands in for the libcuda.so.1 of a driver that supports only CUDA 11.4. With MOCK_CUDA_ERROR
// set, it fails with that number.

#include <cstdlib>

extern "C" int cuDriverGetVersion(int* version) {
  if (const char* error = std::getenv("MOCK_CUDA_ERROR")) {
    return static_cast<int>(std::strtol(error, nullptr, 10));
  }
  *version = 11040;
  return 0;
}
