#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>

#include "gyre/hal/memory_use.hpp"

namespace gyre::shard {

// How ranks cut up their work. The proof never depends on it, and all ranks have the same.
struct Strategy {
  MemoryTier tier = MemoryTier::kResident;
  // Above the first tier, a rank goes through its rows of a tall table in this many passes, and
  // at least two.
  uint32_t log_passes = 0;
  size_t scratch_bytes = std::numeric_limits<size_t>::max();
  // In the second tier, a caller's own columns stay resident all the same up to this height.
  uint32_t log_resident_rows = 0;

  // Tests shrink these, so that small tables reach every path.
  uint32_t log_least_block = 8;  // At least 4.
  uint32_t log_least_page = 6;   // Of a trace under SWIRL. At least 3.
  uint32_t least_shared_grinding_bits = 16;

  // Without it a prover goes on when it finds that the traces are false.
  bool checks_traces = true;
  // For a stand-in, whose traces must not be read.
  bool reads_traces = true;

  bool is_lean() const { return tier != MemoryTier::kResident; }
  bool operator==(const Strategy&) const = default;
};

}  // namespace gyre::shard
