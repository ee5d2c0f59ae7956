#include "gyre/gpu/driver/cuda_memory.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <map>
#include <mutex>
#include <set>

namespace gyre::gpu {
namespace {

class PooledMemory final : public CudaMemory {
 public:
  PooledMemory(const CudaContext& context, CUstream stream) : context_(context), stream_(stream) {}

  // Not the constructor's work, so that the destructor undoes a start that fails midway.
  void start(int ordinal) {
    CUmemPoolProps properties{};
    properties.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    properties.location.id = ordinal;
    context_.call("create a memory pool", api_.cuMemPoolCreate, &pool_, &properties);
    cuuint64_t kept_bytes = std::numeric_limits<cuuint64_t>::max();
    context_.call("set up the memory pool", api_.cuMemPoolSetAttribute, pool_,
                  CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &kept_bytes);
  }

  // CUDA reuses a pool's handle, and the new pool then claims the old one's grants. So a pool is
  // never asked for its grants, and leaves none behind.
  ~PooledMemory() override {
    if (pool_ == nullptr) return;
    for (const int ordinal : granted_) set_access(ordinal, CU_MEM_ACCESS_FLAGS_PROT_NONE);
    context_.attempt(api_.cuMemPoolDestroy, pool_);
  }

  CUresult allocate(CUdeviceptr& memory, size_t bytes) override {
    return context_.attempt(api_.cuMemAllocFromPoolAsync, &memory, bytes, pool_, stream_);
  }

  void release(CUdeviceptr memory) noexcept override {
    context_.attempt(api_.cuMemFreeAsync, memory, stream_);
  }

  size_t spare_bytes() override {
    const auto attribute = [&](CUmemPool_attribute which) {
      cuuint64_t bytes = 0;
      context_.call("size the memory pool", api_.cuMemPoolGetAttribute, pool_, which, &bytes);
      return bytes;
    };
    // Another thread may allocate between the two readings.
    const size_t reserved = attribute(CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT);
    return reserved - std::min(reserved, attribute(CU_MEMPOOL_ATTR_USED_MEM_CURRENT));
  }

  void trim() override { context_.call("trim the memory pool", api_.cuMemPoolTrimTo, pool_, 0); }

  void grant_access(int ordinal) override {
    const std::scoped_lock lock(mutex_);
    if (granted_.contains(ordinal)) return;
    api_.check(set_access(ordinal, CU_MEM_ACCESS_FLAGS_PROT_READWRITE), "share its memory pool");
    granted_.insert(ordinal);
  }

 private:
  CUresult set_access(int ordinal, CUmemAccess_flags flags) const noexcept {
    CUmemAccessDesc access{};
    access.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    access.location.id = ordinal;
    access.flags = flags;
    return context_.attempt(api_.cuMemPoolSetAccess, pool_, &access, 1U);
  }

  const CudaContext& context_;
  const CudaApi& api_ = context_.api;
  CUstream stream_;
  CUmemoryPool pool_ = nullptr;
  std::mutex mutex_;
  std::set<int> granted_;
};

// Nearly every launch has a small list of its own, and waiting for the stream to free each would
// stall it. So small blocks are kept for reuse, which is in the stream's order by itself. Large
// ones are freed, so that the GPU holds little more than the budget allows.
class PlainMemory final : public CudaMemory {
 public:
  PlainMemory(const CudaContext& context, CUstream stream) : context_(context), stream_(stream) {}
  ~PlainMemory() override { free_spare_blocks(); }

  CUresult allocate(CUdeviceptr& memory, size_t bytes) override {
    if (bytes > kMostSmallBytes) return context_.attempt(context_.api.cuMemAlloc, &memory, bytes);
    const size_t block_bytes = std::bit_ceil(std::max(bytes, kLeastBlockBytes));
    const std::scoped_lock lock(mutex_);
    auto block = spare_.find(block_bytes);
    if (block == spare_.end()) {
      const CUresult result = context_.attempt(context_.api.cuMemAlloc, &memory, block_bytes);
      if (result != CUDA_SUCCESS) return result;
      block = spare_.emplace(block_bytes, memory);
      spare_bytes_ += block_bytes;
    }
    memory = block->second;
    SpareBlocks::node_type& entry = small_in_use_[memory];
    entry = spare_.extract(block);
    spare_bytes_ -= block_bytes;
    return CUDA_SUCCESS;
  }

  void release(CUdeviceptr memory) noexcept override {
    if (keep_as_spare(memory)) return;
    context_.attempt(context_.api.cuStreamSynchronize, stream_);
    context_.attempt(context_.api.cuMemFree, memory);
  }

  size_t spare_bytes() override {
    const std::scoped_lock lock(mutex_);
    return spare_bytes_;
  }

  void trim() override { free_spare_blocks(); }

  // The context's peer access covers plain allocations.
  void grant_access(int /*ordinal*/) override {}

 private:
  using SpareBlocks = std::multimap<size_t, CUdeviceptr>;  // By size.

  static constexpr size_t kLeastBlockBytes = 512;
  static constexpr size_t kMostSmallBytes = size_t{256} << 10;
  static constexpr size_t kMostSpareBytes = size_t{16} << 20;

  bool keep_as_spare(CUdeviceptr memory) noexcept {
    const std::scoped_lock lock(mutex_);
    const auto entry = small_in_use_.extract(memory);
    if (entry.empty() || spare_bytes_ + entry.mapped().key() > kMostSpareBytes) return false;
    spare_bytes_ += entry.mapped().key();
    spare_.insert(std::move(entry.mapped()));
    return true;
  }

  void free_spare_blocks() noexcept {
    const std::scoped_lock lock(mutex_);
    for (const auto& [bytes, memory] : spare_) context_.attempt(context_.api.cuMemFree, memory);
    spare_.clear();
    spare_bytes_ = 0;
  }

  const CudaContext& context_;
  CUstream stream_;
  std::mutex mutex_;
  SpareBlocks spare_;
  size_t spare_bytes_ = 0;
  // Each holds its entry of `spare_`, so that releasing allocates nothing.
  std::map<CUdeviceptr, SpareBlocks::node_type> small_in_use_;
};

}  // namespace

std::unique_ptr<CudaMemory> make_pooled_memory(const CudaContext& context, CUstream stream,
                                               int ordinal) {
  auto memory = std::make_unique<PooledMemory>(context, stream);
  memory->start(ordinal);
  return memory;
}

std::unique_ptr<CudaMemory> make_plain_memory(const CudaContext& context, CUstream stream) {
  return std::make_unique<PlainMemory>(context, stream);
}

}  // namespace gyre::gpu
