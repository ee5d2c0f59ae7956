#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <memory_resource>
#include <span>
#include <vector>
#include "tests/simulator/checks.hpp"

namespace gyre::simulator {

// Memory in one range of addresses, so that all of it can be hidden at once. Touching it while it
// is hidden is a segmentation fault.
class Arena final : public std::pmr::memory_resource {
 public:
  Arena();
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena() override;

  void set_visible(bool is_visible);

 private:
  void* do_allocate(size_t bytes, size_t alignment) override;
  void do_deallocate(void* memory, size_t bytes, size_t alignment) override;
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }
  void protect() const;

  std::byte* base_;
  size_t used_bytes_ = 0;
  bool is_visible_ = true;
  std::map<size_t, std::vector<void*>> free_blocks_;  // By size, which is a power of two.
};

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
