#pragma once

#include <optional>

#include "gyre/shard/rank.hpp"

namespace gyre::shard {

// The most that a step adds to the ranks' memory together, in the first two tiers.
struct StepBytes {
  size_t resident = 0;
  size_t recomputed = 0;
  // The leanest of the tables that it goes through side by side.
  MemoryTier least_tier = MemoryTier::kResident;
  // What the later steps will keep in the second tier, if that is known.
  std::optional<size_t> later;
  bool is_last = false;
};

// Chooses a strategy for each step of a proof that cannot be planned as a whole. A step leaves room
// for the later ones, and guesses generously where it does not know them. Tables of all tiers can
// be read together.
class StepBudget {
 public:
  // Each rank may take `room_bytes` more than it has now.
  StepBudget(Rank& rank, size_t room_bytes, std::optional<MemoryTier> forced_tier);

  Rank& rank() const { return rank_; }
  // Of all ranks together, for cutting work into steps.
  size_t most_batch_bytes() const;

  // Has the rank follow the fastest tier that fits, and returns that.
  MemoryTier fit(const StepBytes& step) const;
  // Whether so many more bytes would still leave a quarter of the memory.
  bool has_room_for(size_t bytes) const;

 private:
  MemoryTier fastest_tier(const StepBytes& step, size_t live_bytes) const;

  Rank& rank_;
  std::optional<MemoryTier> forced_tier_;
  size_t capacity_bytes_;
};

}  // namespace gyre::shard
