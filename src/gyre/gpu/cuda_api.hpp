#pragma once

#include <cuda.h>

#include "gyre/gpu/shared_library.hpp"

namespace gyre::gpu {

// The driver's entry points.
struct CudaApi {
  SharedLibrary library;

  GYRE_IMPORT(cuCtxPopCurrent);
  GYRE_IMPORT(cuCtxPushCurrent);
  GYRE_IMPORT(cuDeviceGet);
  GYRE_IMPORT(cuDeviceGetAttribute);
  GYRE_IMPORT(cuDeviceGetCount);
  GYRE_IMPORT(cuDeviceGetName);
  GYRE_IMPORT(cuDevicePrimaryCtxRelease);
  GYRE_IMPORT(cuDevicePrimaryCtxRetain);
  GYRE_IMPORT(cuDeviceTotalMem);
  GYRE_IMPORT(cuEventCreate);
  GYRE_IMPORT(cuEventDestroy);
  GYRE_IMPORT(cuEventElapsedTime);
  GYRE_IMPORT(cuEventRecord);
  GYRE_IMPORT(cuEventSynchronize);
  GYRE_IMPORT(cuFuncSetAttribute);
  GYRE_IMPORT(cuGetErrorString);
  GYRE_IMPORT(cuInit);
  GYRE_IMPORT(cuLaunchKernel);
  GYRE_IMPORT(cuMemAllocFromPoolAsync);
  GYRE_IMPORT(cuMemAllocHost);
  GYRE_IMPORT(cuMemFreeAsync);
  GYRE_IMPORT(cuMemFreeHost);
  GYRE_IMPORT(cuMemGetInfo);
  GYRE_IMPORT(cuMemPoolCreate);
  GYRE_IMPORT(cuMemPoolDestroy);
  GYRE_IMPORT(cuMemPoolSetAttribute);
  GYRE_IMPORT(cuMemPoolTrimTo);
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

}  // namespace gyre::gpu
