#pragma once

// What a proof will need, from the shapes of its traces alone: see docs/guide/scaling.md.

#include <optional>
#include <string_view>
#include <vector>

#include "gyre/api/prover.hpp"

namespace gyre {

// Sizes are those of the fullest rank, and are never below the true ones. Times are estimates.
struct Forecast {
  size_t peak_bytes = 0;   // With no limit on memory.
  size_t least_bytes = 0;  // The least limit under which it works.
  size_t free_bytes = 0;

  // The fastest that fits the free memory. If none does, the rest is of the leanest.
  std::optional<MemoryTier> tier;
  size_t planned_bytes = 0;
  size_t spilled_bytes = 0;
  double ms = 0;
  double upload_ms = 0;          // Which `ms` includes.
  double proofs_per_second = 0;  // In a batch, where uploads overlap other proofs.

  // With a device like this one for each rank, and no limit on memory.
  struct Split {
    uint32_t n_ranks = 1;
    size_t peak_bytes = 0;
    uint64_t sent_bytes = 0;  // By all ranks.
    double ms = 0;
  };
  std::vector<Split> splits;  // For 1, 2, 4, 8 and 16.
  double link_gb_per_s = 0;

  // The tables whose degrees are lowered. Each added column has one added constraint.
  struct Lowered {
    std::string table;
    size_t n_added_columns = 0;
    size_t n_columns = 0;  // With those.
  };
  std::vector<Lowered> lowered;
};

// The links' rate is by default that of this machine's GPUs, and without two of those NVLink's.
GYRE_API Forecast forecast(const Prover& prover, const Traces& traces,
                           const ProveOptions& options = {},
                           std::optional<double> link_gb_per_s = std::nullopt);

// How many of the chosen GPUs to split the proof over: as few as hold it, or more if it is long and
// their links, which it then measures, make that faster.
GYRE_API uint32_t best_n_ranks(std::string_view choice, const DeviceOptions& device_options,
                               const Air& air, const Traces& traces,
                               const ProveOptions& options = {});

}  // namespace gyre
