// The mock driver's memory, which is only addresses. As CUDA does, it gives a new pool the handle
// of an old one: here each GPU's pools all have one.

#include "tests/boundary/mock_memory.hpp"

#include <cuda.h>

#include <array>
#include <cstdlib>

namespace {

// Their addresses serve as each GPU's handles.
std::array<char, 2> contexts;
std::array<std::set<int>, 2> pools;

std::set<int>& users_of(CUmemoryPool pool) { return *reinterpret_cast<std::set<int>*>(pool); }

}  // namespace

MockMemory& mock_memory() {
  static MockMemory memory;
  return memory;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): CUDA's are in another style.
CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  *device = ordinal;
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  *context = reinterpret_cast<CUcontext>(&contexts.at(device));
  return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream /*stream*/) {
  ++mock_memory().n_waits_for_streams;
  return CUDA_SUCCESS;
}

CUresult cuDeviceCanAccessPeer(int* is_possible, CUdevice /*device*/, CUdevice /*peer*/) {
  *is_possible = 1;
  return CUDA_SUCCESS;
}

CUresult cuMemPoolCreate(CUmemoryPool* pool, const CUmemPoolProps* properties) {
  if (std::getenv("MOCK_CUDA_NO_POOLS") != nullptr) return CUDA_ERROR_NOT_SUPPORTED;
  ++mock_memory().n_pools_made;
  *pool = reinterpret_cast<CUmemoryPool>(&pools.at(properties->location.id));
  return CUDA_SUCCESS;
}

CUresult cuMemPoolSetAccess(CUmemoryPool pool, const CUmemAccessDesc* accesses, size_t count) {
  std::set<int>& users = users_of(pool);
  for (size_t i = 0; i < count; ++i) {
    const int ordinal = accesses[i].location.id;
    if (&users == &pools.at(ordinal)) return CUDA_ERROR_INVALID_DEVICE;
    if (accesses[i].flags == CU_MEM_ACCESS_FLAGS_PROT_NONE) {
      users.erase(ordinal);
    } else {
      users.insert(ordinal);
      ++mock_memory().n_grants;
    }
  }
  mock_memory().users_of_first = pools[0];
  return CUDA_SUCCESS;
}

CUresult cuMemPoolDestroy(CUmemoryPool pool) {
  mock_memory().n_grants_left_behind += users_of(pool).size();
  users_of(pool).clear();
  mock_memory().users_of_first = pools[0];
  return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr* memory, size_t /*bytes*/) {
  *memory = ++mock_memory().n_plain_allocations << 32;
  ++mock_memory().n_plain_in_use;
  return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr /*memory*/) {
  --mock_memory().n_plain_in_use;
  return CUDA_SUCCESS;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
