#pragma once

#include <map>
#include <unordered_map>

#include "gyre/hal/memory_pool.hpp"

namespace gyre::cpu {

// Large blocks are mapped on huge pages and kept for reuse, since the kernel's zeroing of fresh
// pages costs as much as a pass of the prover.
class HostPool final : public MemoryPool {
 public:
  // The budget is at most the machine's memory.
  explicit HostPool(size_t budget_bytes);
  ~HostPool() override;

  void trim() override;

 private:
  void* take(size_t bytes) override;
  void give_back(void* memory, size_t bytes) noexcept override;
  void* map_block(size_t bytes);
  void unmap_spare_above(size_t kept_bytes);

  using Blocks = std::multimap<size_t, void*>;  // By size.

  size_t limit_bytes_;
  Blocks spare_;
  // Holding the entries of `spare_` lets a block go back there without allocating.
  std::unordered_map<void*, Blocks::node_type> in_use_;
  size_t mapped_bytes_ = 0;
  size_t in_use_bytes_ = 0;
  size_t most_in_use_bytes_ = 0;
};

}  // namespace gyre::cpu
