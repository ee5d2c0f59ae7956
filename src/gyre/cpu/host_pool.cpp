#include "gyre/cpu/host_pool.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "gyre/base/fail.hpp"

namespace gyre::cpu {
namespace {

constexpr size_t kHugePageBytes = size_t{2} << 20;
constexpr size_t kLeastMappedBytes = size_t{128} << 10;
constexpr size_t kPageBytes = size_t{64} << 10;  // The largest base page of any supported system.
constexpr size_t kAlignment = 128;

size_t round_up(size_t value, size_t unit) { return (value + unit - 1) / unit * unit; }

size_t within_physical_memory(size_t bytes) {
  return std::min(bytes, static_cast<size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)));
}

[[noreturn]] void fail_allocation(size_t bytes) {
  fail(ErrorCode::kOutOfMemory, "out of memory: the system refused {} bytes", bytes);
}

}  // namespace

HostPool::HostPool(size_t budget_bytes)
    : MemoryPool(within_physical_memory(budget_bytes)),
      limit_bytes_(within_physical_memory(budget_bytes)) {}

HostPool::~HostPool() { unmap_spare_above(0); }

void HostPool::trim() { unmap_spare_above(0); }

void HostPool::unmap_spare_above(size_t kept_bytes) {
  while (mapped_bytes_ > kept_bytes && !spare_.empty()) {
    const auto largest = spare_.extract(std::prev(spare_.end()));
    munmap(largest.mapped(), largest.key());
    mapped_bytes_ -= largest.key();
  }
}

void* HostPool::map_block(size_t bytes) {
  // Spare blocks may add half to the most that was ever in use.
  const size_t needed = std::max(most_in_use_bytes_, in_use_bytes_ + bytes);
  const size_t allowed = std::min(needed + needed / 2, limit_bytes_);
  unmap_spare_above(allowed - std::min(allowed, bytes));

  void* mapping = mmap(nullptr, bytes + kHugePageBytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) fail_allocation(bytes);  // NOLINT(performance-no-int-to-ptr)
  const auto address = reinterpret_cast<uintptr_t>(mapping);
  const size_t lead = round_up(address, kHugePageBytes) - address;
  char* block = static_cast<char*>(mapping) + lead;
  if (lead != 0) munmap(mapping, lead);
  munmap(block + bytes, kHugePageBytes - lead);
  madvise(block, bytes, MADV_HUGEPAGE);  // Only advice: small pages are merely slower.
  mapped_bytes_ += bytes;
  return block;
}

void* HostPool::take(size_t bytes) {
  if (bytes < kLeastMappedBytes) {
    void* memory = std::aligned_alloc(kAlignment, round_up(bytes, kAlignment));
    if (memory == nullptr) fail_allocation(bytes);
    return memory;
  }
  const size_t size = round_up(bytes, kPageBytes);
  auto block = spare_.lower_bound(size);
  if (block == spare_.end() || block->first > size + size / 4) {
    block = spare_.emplace(size, map_block(size));
  }
  void* memory = block->second;
  in_use_bytes_ += block->first;
  most_in_use_bytes_ = std::max(most_in_use_bytes_, in_use_bytes_);
  in_use_[memory] = spare_.extract(block);
  return memory;
}

void HostPool::give_back(void* memory, size_t bytes) noexcept {
  if (bytes < kLeastMappedBytes) return std::free(memory);
  const auto entry = in_use_.find(memory);
  in_use_bytes_ -= entry->second.key();
  spare_.insert(std::move(entry->second));
  in_use_.erase(entry);
}

}  // namespace gyre::cpu
