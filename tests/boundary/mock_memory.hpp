#pragma once

#include <cstddef>
#include <set>

// What the mock driver's callers have done to its GPUs' memory.
struct MockMemory {
  size_t n_pools_made = 0;
  size_t n_plain_allocations = 0;
  size_t n_plain_in_use = 0;
  size_t n_grants = 0;
  size_t n_waits_for_streams = 0;
  // The GPUs that truly have access to GPU 0's newest pool.
  std::set<int> users_of_first;
  // Of pools that are destroyed.
  size_t n_grants_left_behind = 0;
};

MockMemory& mock_memory();
