#include "gyre/cpu/host_pool.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <system_error>

#include "gyre/base/fail.hpp"
#include "gyre/base/host_limits.hpp"
#include "gyre/base/text.hpp"
#include "gyre/base/threads.hpp"

namespace gyre::cpu {
namespace {

constexpr size_t kHugePageBytes = size_t{2} << 20;
constexpr size_t kLeastMappedBytes = size_t{128} << 10;
constexpr size_t kPageBytes = size_t{64} << 10;  // The largest base page of any supported system.
constexpr size_t kAlignment = 128;

size_t round_up(size_t value, size_t unit) { return divide_up(value, unit) * unit; }

size_t within_physical_memory(size_t bytes) {
  return std::min(bytes, static_cast<size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)));
}

[[noreturn]] void fail_allocation(size_t bytes) {
  fail(ErrorCode::kOutOfMemory, "out of memory: the system refused {} bytes", bytes);
}

size_t less(size_t whole, size_t part) { return whole - std::min(whole, part); }

// Leaves what no pool counts: the host's own lists, the proof and its self-check, page tables, and
// the rounding of blocks.
size_t less_margin(size_t bytes) { return less(bytes, (size_t{16} << 20) + bytes / 32); }

size_t part_of_machine(size_t held_bytes) {
  const ResourceShare share = current_share();
  return std::min(less(share.most_bytes, held_bytes),
                  free_machine_bytes() / share.n_in_process / share.n_processes);
}

}  // namespace

HostPool::HostPool(size_t budget_bytes)
    : MemoryPool(within_physical_memory(budget_bytes)),
      limit_bytes_(within_physical_memory(budget_bytes)) {}

HostPool::~HostPool() { unmap_spare_above(0); }

void HostPool::trim() { unmap_spare_above(0); }

// The smallest go first, since they are the least likely to be of use.
void HostPool::unmap_spare_above(size_t kept_bytes) {
  while (mapped_bytes_ > kept_bytes) {
    const auto smallest = best_fit(0);
    if (smallest == blocks_.end()) return;
    munmap(smallest->first, smallest->second.bytes);
    mapped_bytes_ -= smallest->second.bytes;
    blocks_.erase(smallest);
  }
}

HostPool::Blocks::iterator HostPool::best_fit(size_t bytes) {
  auto best = blocks_.end();
  for (auto entry = blocks_.begin(); entry != blocks_.end(); ++entry) {
    const Block& block = entry->second;
    if (!block.is_spare || block.bytes < bytes) continue;
    if (best == blocks_.end() || block.bytes < best->second.bytes) best = entry;
  }
  return best;
}

HostPool::Blocks::iterator HostPool::map_block(size_t bytes) {
  // Spare blocks may add half to the most that was ever in use.
  const size_t needed = std::max(most_in_use_bytes_, in_use_bytes_ + bytes);
  const size_t allowed = std::min(needed + needed / 2, limit_bytes_);
  unmap_spare_above(allowed - std::min(allowed, bytes));
  // A plan counts only the blocks in use, so spare ones make way where the host is short.
  if (mapped_bytes_ > in_use_bytes_ && bytes > free_memory_bytes(mapped_bytes_)) {
    unmap_spare_above(0);
  }

  void* mapping = mmap(nullptr, bytes + kHugePageBytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) fail_allocation(bytes);  // NOLINT(performance-no-int-to-ptr)
  const auto address = reinterpret_cast<uintptr_t>(mapping);
  const size_t lead = round_up(address, kHugePageBytes) - address;
  char* block = static_cast<char*>(mapping) + lead;
  if (lead != 0) munmap(mapping, lead);
  munmap(block + bytes, kHugePageBytes - lead);
  madvise(block, bytes, MADV_HUGEPAGE);  // Only advice: small pages are merely slower.
  const auto entry = blocks_.emplace(block, Block{bytes}).first;
  mapped_bytes_ += bytes;
  return entry;
}

void* HostPool::take(size_t bytes) {
  if (bytes < kLeastMappedBytes) {
    void* memory = std::aligned_alloc(kAlignment, round_up(bytes, kAlignment));
    if (memory == nullptr) fail_allocation(bytes);
    return memory;
  }
  const size_t size = round_up(bytes, kPageBytes);
  auto entry = best_fit(size);
  if (entry == blocks_.end()) entry = map_block(size);
  auto& [memory, block] = *entry;
  if (block.bytes > size) blocks_.emplace(memory + size, Block{block.bytes - size});
  block = {size, false};
  in_use_bytes_ += size;
  most_in_use_bytes_ = std::max(most_in_use_bytes_, in_use_bytes_);
  return memory;
}

void HostPool::join_with_next(Blocks::iterator block) {
  const auto next = std::next(block);
  if (next == blocks_.end() || next->first != block->first + block->second.bytes) return;
  if (!block->second.is_spare || !next->second.is_spare) return;
  block->second.bytes += next->second.bytes;
  blocks_.erase(next);
}

void HostPool::give_back(void* memory, size_t bytes) noexcept {
  if (bytes < kLeastMappedBytes) return std::free(memory);
  const auto entry = blocks_.find(static_cast<char*>(memory));
  entry->second.is_spare = true;
  in_use_bytes_ -= entry->second.bytes;
  join_with_next(entry);
  if (entry != blocks_.begin()) join_with_next(std::prev(entry));
}

FilePool::FilePool() : MemoryPool(std::numeric_limits<size_t>::max()) {}

void* FilePool::take(size_t bytes) {
  const std::string folder = spill_folder();
  std::string path = folder + "/gyre-XXXXXX";
  const int file = mkostemp(path.data(), O_CLOEXEC);
  int error = errno;
  void* memory = MAP_FAILED;  // NOLINT(performance-no-int-to-ptr)
  if (file >= 0) {
    unlink(path.c_str());
    // Reserving the blocks now makes a full disk an error here, and not a signal later.
    error = posix_fallocate(file, 0, static_cast<off_t>(bytes));
    if (error == 0) memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (error == 0) error = errno;
    close(file);
  }
  if (memory == MAP_FAILED) {  // NOLINT(performance-no-int-to-ptr)
    fail(ErrorCode::kOutOfMemory, "cannot spill {} bytes to a file in {}: {}", bytes, quote(folder),
         std::generic_category().message(error));
  }
  mappings_.emplace(memory, bytes);
  return memory;
}

void FilePool::give_back(void* memory, size_t bytes) noexcept {
  munmap(memory, bytes);
  mappings_.erase(memory);
}

void FilePool::page_out() {
  for (const auto& [memory, bytes] : mappings_) madvise(memory, bytes, MADV_DONTNEED);
}

size_t free_memory_bytes(size_t held_bytes) {
  usable_threads();  // Their stacks come out of the same memory, so they start first.
  const ResourceShare share = current_share();
  const size_t room =
      std::min(part_of_machine(held_bytes), free_process_bytes() / share.n_in_process);
  return less(less_margin(room), share.reserved_bytes);
}

std::string spill_folder() { return environment_or("TMPDIR", "/var/tmp"); }

size_t free_spill_bytes(size_t working_bytes) {
  const ResourceShare share = current_share();
  // The files are mapped whole.
  size_t room = less(less_margin(free_address_bytes() / share.n_in_process), working_bytes);
  struct statfs disk {};
  if (statfs(spill_folder().c_str(), &disk) != 0) return room;  // Spilling will say why.
  if (disk.f_type == TMPFS_MAGIC) {
    room = std::min(room, less(less_margin(part_of_machine(0)), working_bytes));
  }
  return std::min<size_t>(room,
                          disk.f_bavail * disk.f_bsize / share.n_in_process / share.n_processes);
}

}  // namespace gyre::cpu
