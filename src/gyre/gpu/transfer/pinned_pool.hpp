#pragma once

#include <map>
#include <unordered_map>

#include "gyre/gpu/driver/driver.hpp"
#include "gyre/hal/memory_pool.hpp"

namespace gyre::gpu {

// Pinned host memory, which kernels read and write across the bus. Pinning takes longer than using
// the memory, so blocks are kept for the next request of their size.
class PinnedPool final : public MemoryPool {
 public:
  explicit PinnedPool(Driver& driver);
  ~PinnedPool() override { release_spare(); }

  void trim() override { release_spare(); }

 private:
  void* take(size_t bytes) override;
  void give_back(void* memory, size_t bytes) noexcept override;
  void release_spare() noexcept;

  using Blocks = std::multimap<size_t, void*>;  // By size.

  Driver& driver_;
  Blocks spare_;
  // Holding the entries of `spare_` lets a block go back there without allocating.
  std::unordered_map<void*, Blocks::node_type> in_use_;
  size_t pinned_bytes_ = 0;
};

}  // namespace gyre::gpu
