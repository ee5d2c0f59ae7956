#pragma once

#include <array>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>

#include "gyre/hal/memory_use.hpp"

namespace gyre::shard {

// How a proof uses memory. Its bytes never depend on the strategy, and all ranks follow the same.
struct Strategy {
  MemoryTier tier = MemoryTier::kResident;
  // In a lean tier, a rank works through its page of a tall table in 2^log_passes passes. It is at
  // least 1. More passes take less memory and more time.
  uint32_t log_passes = 2;
  size_t scratch_bytes = std::numeric_limits<size_t>::max();
  // In the recomputed tier, a caller's own columns up to this height stay resident all the same.
  uint32_t log_resident_rows = 0;
  // In that tier, so many of a witness's largest tables do not even keep their coefficients. They
  // are written again for each stage that reads them.
  uint32_t n_remade_tables = 0;

  // Tests shrink these, so that small tables reach every path.
  uint32_t log_least_block = 8;       // At least 4.
  uint32_t log_least_page = 6;        // Of a trace under SWIRL. At least 3.
  uint32_t log_least_leg_words = 23;  // See pipeline.hpp.
  uint32_t least_shared_grinding_bits = 16;
  // See Rank::slice_words. At least 9, and at least 7 more than WHIR's log folding factor.
  uint32_t log_slice_words = 27;

  // Only tests set it, to compare the bytes of hidden proofs.
  std::optional<std::array<uint32_t, 8>> mask_key;

  // If it is off, a prover goes on when it finds that the traces are false.
  bool checks_traces = true;
  // Off in a dry run, whose traces have no values.
  bool reads_traces = true;

  // Whether tall tables are worked on a block at a time.
  bool is_lean() const { return tier != MemoryTier::kResident; }
  auto operator<=>(const Strategy&) const = default;
};

}  // namespace gyre::shard
