#pragma once

#include <deque>
#include <map>
#include <span>
#include <vector>

#include "tests/simulator/guarded_block.hpp"

namespace gyre::simulator {

// The allocations of one kind of memory. Each has two lifetimes: the host's, between `allocate` and
// `disown`, and the device's, between `begin_life` and `end_life`, which may come later.
class DeviceMemory {
 public:
  explicit DeviceMemory(std::pmr::memory_resource* source = std::pmr::new_delete_resource())
      : source_(source) {}
  DeviceMemory(const DeviceMemory&) = delete;
  DeviceMemory& operator=(const DeviceMemory&) = delete;
  ~DeviceMemory();

  void* allocate(size_t bytes);
  // Returns its size.
  size_t disown(const void* memory);
  void begin_life(const void* memory);
  void end_life(const void* memory);

  // Whether one allocation covers the range: at all, as the host sees it and as the device does.
  bool has(const void* first, size_t bytes) const { return covering(first, bytes) != nullptr; }
  bool owns(const void* first, size_t bytes) const;
  bool is_alive(const void* first, size_t bytes) const;

  // Those that both the host and the device take to be in use.
  std::vector<std::span<std::byte>> in_use() const;

  size_t n_owned() const { return n_owned_; }

 private:
  struct Allocation {
    GuardedBlock block;
    bool is_owned = true;
    bool is_alive = false;
  };

  const Allocation* covering(const void* first, size_t bytes) const;
  void shrink_quarantine(size_t most_bytes);

  std::pmr::memory_resource* source_;
  std::map<const void*, Allocation> allocations_;
  size_t n_owned_ = 0;
  // Freed blocks stay poisoned for a while, so that a late read or write shows.
  std::deque<GuardedBlock> quarantine_;
  size_t quarantined_bytes_ = 0;
};

}  // namespace gyre::simulator
