#pragma once

// The CPU's two pools: memory, and files for what is spilled from it. The functions at the end say
// how much more of each the calling thread may take now, given its ResourceShare of the host.

#include <cstddef>
#include <map>
#include <string>
#include <unordered_map>

#include "gyre/hal/memory.hpp"

namespace gyre::cpu {

// Large blocks are mapped on huge pages and kept for reuse, since the kernel's zeroing of fresh
// pages costs as much as a pass of the prover. Spare blocks are split and joined, so that a stage
// can use the memory of the one before it whatever the sizes.
class HostPool final : public MemoryPool {
 public:
  // The budget is at most the machine's memory.
  explicit HostPool(size_t budget_bytes);
  ~HostPool() override;

  void trim() override;

 private:
  struct Block {
    size_t bytes = 0;
    bool is_spare = true;
  };
  using Blocks = std::map<char*, Block>;

  void* take(size_t bytes) override;
  void give_back(void* memory, size_t bytes) noexcept override;
  // The smallest spare block that is large enough, or the end.
  Blocks::iterator best_fit(size_t bytes);
  Blocks::iterator map_block(size_t bytes);
  void join_with_next(Blocks::iterator block);
  void unmap_spare_above(size_t kept_bytes);

  size_t limit_bytes_;
  Blocks blocks_;
  size_t mapped_bytes_ = 0;
  size_t in_use_bytes_ = 0;
  size_t most_in_use_bytes_ = 0;
};

// Memory that is mapped from nameless files in $TMPDIR, or else /var/tmp, so that the system can
// write it out and take its pages.
class FilePool final : public MemoryPool {
 public:
  FilePool();

  void trim() override {}
  void page_out() override;

 private:
  void* take(size_t bytes) override;
  void give_back(void* memory, size_t bytes) noexcept override;

  std::unordered_map<void*, size_t> mappings_;
};

// The memory that the thread's pools can still take, given that they have `held_bytes` already.
size_t free_memory_bytes(size_t held_bytes = 0);

// $TMPDIR, or else /var/tmp, which unlike /tmp is seldom itself in memory.
std::string spill_folder();

// How much the thread can spill to that folder, while it also takes `working_bytes` more of memory.
size_t free_spill_bytes(size_t working_bytes = 0);

}  // namespace gyre::cpu
