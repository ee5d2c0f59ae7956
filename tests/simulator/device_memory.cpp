#include "tests/simulator/device_memory.hpp"

#include <sys/mman.h>
#include <bit>
#include "tests/simulator/checks.hpp"

namespace gyre::simulator {
namespace {

constexpr size_t kReservedBytes = size_t{8} << 30;

}  // namespace

Arena::Arena()
    : base_(static_cast<std::byte*>(mmap(nullptr, kReservedBytes, PROT_NONE,
                                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))) {
  if (base_ == MAP_FAILED) fault("no addresses are left for a GPU's memory");
}

Arena::~Arena() { munmap(base_, kReservedBytes); }

void Arena::set_visible(bool is_visible) {
  if (std::exchange(is_visible_, is_visible) != is_visible) protect();
}

// Guards make every block larger than its alignment, so the sizes keep all blocks aligned.
void* Arena::do_allocate(size_t bytes, size_t /*alignment*/) {
  std::vector<void*>& blocks = free_blocks_[std::bit_ceil(bytes)];
  if (blocks.empty()) {
    blocks.push_back(base_ + used_bytes_);
    used_bytes_ += std::bit_ceil(bytes);
    if (used_bytes_ > kReservedBytes) fault("a GPU's memory has outgrown its addresses");
    protect();
  }
  void* memory = blocks.back();
  blocks.pop_back();
  return memory;
}

void Arena::do_deallocate(void* memory, size_t bytes, size_t /*alignment*/) {
  free_blocks_[std::bit_ceil(bytes)].push_back(memory);
}

void Arena::protect() const {
  if (mprotect(base_, used_bytes_, is_visible_ ? PROT_READ | PROT_WRITE : PROT_NONE) != 0) {
    fault("a GPU's memory cannot be protected");
  }
}

DeviceMemory::~DeviceMemory() {
  if (n_owned_ != 0) fault("{} allocations were never released", n_owned_);
  shrink_quarantine(0);
}

void* DeviceMemory::allocate(size_t bytes) {
  if (bytes == 0) fault("an allocation of no bytes");
  GuardedBlock block(bytes, source_);
  void* memory = block.data();
  allocations_.emplace(memory, Allocation{std::move(block)});
  ++n_owned_;
  return memory;
}

size_t DeviceMemory::disown(const void* memory) {
  const auto entry = allocations_.find(memory);
  if (entry == allocations_.end() || !entry->second.is_owned) {
    fault("a release of memory that is not allocated");
  }
  entry->second.is_owned = false;
  --n_owned_;
  return entry->second.block.size();
}

void DeviceMemory::begin_life(const void* memory) {
  Allocation& allocation = allocations_.at(memory);
  allocation.block.poison();
  allocation.is_alive = true;
}

void DeviceMemory::end_life(const void* memory) {
  constexpr size_t kMostQuarantinedBytes = size_t{16} << 20;
  GuardedBlock block = std::move(allocations_.extract(memory).mapped().block);
  if (!block.has_intact_guards()) fault("a write outside an allocation of {} bytes", block.size());
  shrink_quarantine(kMostQuarantinedBytes);
  block.poison();
  quarantined_bytes_ += block.size();
  quarantine_.push_back(std::move(block));
}

std::vector<std::span<std::byte>> DeviceMemory::in_use() const {
  std::vector<std::span<std::byte>> buffers;
  for (const auto& [address, allocation] : allocations_) {
    if (allocation.is_owned && allocation.is_alive) {
      buffers.emplace_back(allocation.block.data(), allocation.block.size());
    }
  }
  return buffers;
}

bool DeviceMemory::owns(const void* first, size_t bytes) const {
  const Allocation* allocation = covering(first, bytes);
  return allocation != nullptr && allocation->is_owned;
}

bool DeviceMemory::is_alive(const void* first, size_t bytes) const {
  const Allocation* allocation = covering(first, bytes);
  return allocation != nullptr && allocation->is_alive;
}

const DeviceMemory::Allocation* DeviceMemory::covering(const void* first, size_t bytes) const {
  const auto after = allocations_.upper_bound(first);
  if (after == allocations_.begin()) return nullptr;
  const auto& [start, allocation] = *std::prev(after);
  const size_t offset = reinterpret_cast<uintptr_t>(first) - reinterpret_cast<uintptr_t>(start);
  return offset + bytes <= allocation.block.size() ? &allocation : nullptr;
}

void DeviceMemory::shrink_quarantine(size_t most_bytes) {
  while (quarantined_bytes_ > most_bytes) {
    const GuardedBlock& oldest = quarantine_.front();
    if (!oldest.is_poisoned()) fault("a write to a freed allocation of {} bytes", oldest.size());
    quarantined_bytes_ -= oldest.size();
    quarantine_.pop_front();
  }
}

}  // namespace gyre::simulator
