#include "gyre/gpu/driver/cuda_api.hpp"

#include <array>

#include "gyre/gpu/driver/platform.hpp"

namespace gyre::gpu {
namespace {

SharedLibrary load_driver_library() {
  const SharedLibrary library("libcuda.so.1");
  if (!library.is_loaded()) fail(ErrorCode::kDevice, "no NVIDIA driver is installed");
  int version = 0;
  const CUresult result =
      library.find<decltype(cuDriverGetVersion)>("cuDriverGetVersion")(&version);
  if (result == CUDA_ERROR_STUB_LIBRARY) {
    fail(ErrorCode::kDevice,
         "libcuda.so.1 is a toolkit's stub, not the driver: take its folder off the loader's path");
  }
  if (result != CUDA_SUCCESS) {
    fail(ErrorCode::kDevice, "the NVIDIA driver does not tell its version (error {})",
         static_cast<int>(result));
  }
  if (version / 1000 < CUDA_VERSION / 1000) {
    fail(ErrorCode::kDevice, "the NVIDIA driver supports CUDA {}.{}, and this build needs {}.0",
         version / 1000, version % 1000 / 10, CUDA_VERSION / 1000);
  }
  return library;
}

// The errors after which, by CUDA's manual, the process must be restarted. The numbers stand for
// names that older toolkits lack: an error that the GPU contained, and a leak of tensor memory.
bool is_sticky(CUresult result) {
  switch (result) {
    case CUDA_ERROR_ECC_UNCORRECTABLE:
    case CUDA_ERROR_NVLINK_UNCORRECTABLE:
    case CUDA_ERROR_ILLEGAL_ADDRESS:
    case CUDA_ERROR_LAUNCH_TIMEOUT:
    case CUDA_ERROR_ASSERT:
    case CUDA_ERROR_HARDWARE_STACK_ERROR:
    case CUDA_ERROR_ILLEGAL_INSTRUCTION:
    case CUDA_ERROR_MISALIGNED_ADDRESS:
    case CUDA_ERROR_INVALID_ADDRESS_SPACE:
    case CUDA_ERROR_INVALID_PC:
    case CUDA_ERROR_LAUNCH_FAILED:
    case CUDA_ERROR_MPS_CLIENT_TERMINATED:
    case CUDA_ERROR_EXTERNAL_DEVICE: return true;
    default: return static_cast<int>(result) == 226 || static_cast<int>(result) == 721;
  }
}

}  // namespace

CudaApi::CudaApi() : library(load_driver_library()) { check(cuInit(0), "start"); }

void CudaApi::check(CUresult result, const char* action) const {
  if (result == CUDA_SUCCESS) return;
  const char* text = nullptr;
  cuGetErrorString(result, &text);
  const std::string message =
      fmt::format("CUDA could not {}: {} (error {})", action,
                  text == nullptr ? "unknown error" : text, static_cast<int>(result));
  if (is_sticky(result)) throw Error::fatal(message);
  throw Error(result == CUDA_ERROR_OUT_OF_MEMORY ? ErrorCode::kOutOfMemory : ErrorCode::kDevice,
              message);
}

int CudaApi::n_devices() const {
  int count = 0;
  check(cuDeviceGetCount(&count), "count the GPUs");
  return count;
}

CUdevice CudaApi::device(int ordinal) const {
  CUdevice found = 0;
  check(cuDeviceGet(&found, ordinal), "find the GPU");
  return found;
}

int CudaApi::attribute(CUdevice device, CUdevice_attribute which) const {
  int value = 0;
  check(cuDeviceGetAttribute(&value, which, device), "describe the GPU");
  return value;
}

DeviceProperties CudaApi::properties(int ordinal) const {
  const CUdevice gpu = device(ordinal);
  std::array<char, 256> name{};
  check(cuDeviceGetName(name.data(), name.size(), gpu), "name the GPU");
  size_t total_bytes = 0;
  check(cuDeviceTotalMem(&total_bytes, gpu), "size the GPU");
  return {.ordinal = ordinal,
          .name = name.data(),
          .architecture = 10 * attribute(gpu, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                          attribute(gpu, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
          .total_bytes = total_bytes,
          .n_multiprocessors = attribute(gpu, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
          .is_integrated = attribute(gpu, CU_DEVICE_ATTRIBUTE_INTEGRATED) != 0,
          .uses_memory_pool = attribute(gpu, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED) != 0 &&
                              Switches::from_environment().memory_pools,
          .has_fast_doubles =
              attribute(gpu, CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO) <= 2};
}

CurrentContext::CurrentContext(const CudaApi& api, CUdevice device) : api_(api), device_(device) {
  CUcontext context = nullptr;
  api.check(api.cuDevicePrimaryCtxRetain(&context, device), "start the GPU");
  const CUresult pushed = api.cuCtxPushCurrent(context);
  if (pushed != CUDA_SUCCESS) api.cuDevicePrimaryCtxRelease(device);
  api.check(pushed, "use the GPU");
}

CurrentContext::~CurrentContext() {
  CUcontext popped = nullptr;
  api_.cuCtxPopCurrent(&popped);
  api_.cuDevicePrimaryCtxRelease(device_);
}

}  // namespace gyre::gpu
