#pragma once

#include <cstddef>

namespace gyre {

struct MemoryStats {
  size_t live_bytes = 0;
  size_t peak_bytes = 0;  // Since the latest proof began.
  size_t n_allocations = 0;
};

}  // namespace gyre
