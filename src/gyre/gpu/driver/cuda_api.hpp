#pragma once

#include <cuda.h>

#include "gyre/base/shared_library.hpp"
#include "gyre/gpu/driver/driver.hpp"

namespace gyre::gpu {

// The driver's entry points.
struct CudaApi {
  // Loads and starts the driver, or throws kDevice.
  CudaApi();

  // Throws for a failure, as fatal if CUDA will repeat it for the rest of the process.
  void check(CUresult result, const char* action) const;

  int n_devices() const;
  CUdevice device(int ordinal) const;
  int attribute(CUdevice device, CUdevice_attribute which) const;
  DeviceProperties properties(int ordinal) const;

  SharedLibrary library;

  GYRE_IMPORT(cuCtxEnablePeerAccess);
  GYRE_IMPORT(cuCtxPopCurrent);
  GYRE_IMPORT(cuCtxPushCurrent);
  GYRE_IMPORT(cuDeviceCanAccessPeer);
  GYRE_IMPORT(cuDeviceGet);
  GYRE_IMPORT(cuDeviceGetAttribute);
  GYRE_IMPORT(cuDeviceGetCount);
  GYRE_IMPORT(cuDeviceGetName);
  GYRE_IMPORT(cuDeviceGetPCIBusId);
  GYRE_IMPORT(cuDeviceGetUuid);
  GYRE_IMPORT(cuDevicePrimaryCtxRelease);
  GYRE_IMPORT(cuDevicePrimaryCtxRetain);
  GYRE_IMPORT(cuDeviceTotalMem);
  GYRE_IMPORT(cuEventCreate);
  GYRE_IMPORT(cuEventDestroy);
  GYRE_IMPORT(cuEventElapsedTime);
  GYRE_IMPORT(cuEventQuery);
  GYRE_IMPORT(cuEventRecord);
  GYRE_IMPORT(cuEventSynchronize);
  GYRE_IMPORT(cuFuncSetAttribute);
  GYRE_IMPORT(cuGetErrorString);
  GYRE_IMPORT(cuInit);
  GYRE_IMPORT(cuLaunchKernel);
  GYRE_IMPORT(cuMemAlloc);
  GYRE_IMPORT(cuMemAllocFromPoolAsync);
  GYRE_IMPORT(cuMemFree);
  GYRE_IMPORT(cuMemFreeAsync);
  GYRE_IMPORT(cuMemFreeHost);
  GYRE_IMPORT(cuMemGetInfo);
  GYRE_IMPORT(cuMemHostAlloc);
  GYRE_IMPORT(cuMemPoolCreate);
  GYRE_IMPORT(cuMemPoolDestroy);
  GYRE_IMPORT(cuMemPoolSetAccess);
  GYRE_IMPORT(cuMemPoolGetAttribute);
  GYRE_IMPORT(cuMemPoolSetAttribute);
  GYRE_IMPORT(cuMemPoolTrimTo);
  GYRE_IMPORT(cuMemcpy2DAsync);
  GYRE_IMPORT(cuMemcpyAsync);
  GYRE_IMPORT(cuModuleGetFunction);
  GYRE_IMPORT(cuModuleLoadData);
  GYRE_IMPORT(cuModuleUnload);
  GYRE_IMPORT(cuPointerGetAttributes);
  GYRE_IMPORT(cuStreamCreate);
  GYRE_IMPORT(cuStreamDestroy);
  GYRE_IMPORT(cuStreamSynchronize);
  GYRE_IMPORT(cuStreamWaitEvent);
};

// Calls the driver in one context. That is current only during a call, so any thread may make it
// and the caller's own choice of device is left alone.
struct CudaContext {
  const CudaApi& api;
  CUcontext handle = nullptr;

  template <class Entry, class... Args>
  CUresult attempt(Entry entry, Args... args) const noexcept {
    if (const CUresult pushed = api.cuCtxPushCurrent(handle); pushed != CUDA_SUCCESS) return pushed;
    const CUresult result = entry(args...);
    CUcontext popped = nullptr;
    api.cuCtxPopCurrent(&popped);
    return result;
  }

  // Throws for a failure.
  template <class Entry, class... Args>
  void call(const char* action, Entry entry, Args... args) const {
    api.check(attempt(entry, args...), action);
  }
};

// Makes a GPU's primary context current, which starts it if need be, for as long as it lives.
class CurrentContext : public Immovable {
 public:
  CurrentContext(const CudaApi& api, CUdevice device);
  ~CurrentContext();

 private:
  const CudaApi& api_;
  CUdevice device_;
};

}  // namespace gyre::gpu
