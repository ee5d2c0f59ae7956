#include "gyre/shard/step_budget.hpp"

#include <algorithm>

namespace gyre::shard {
namespace {

// A block of all that is recomputed takes as much as its coefficients, divided by the passes.
constexpr uint32_t kLogLeastPasses = 3;
constexpr uint32_t kLogMostPasses = 5;

// Short trees are kept whole in every tier, which takes tens of megabytes. Smaller blocks lower the
// height that counts as short.
constexpr size_t kSmallCapacityBytes = size_t{256} << 20;
constexpr uint32_t kLogSmallBlock = 5;

// All ranks must choose alike.
size_t most_live_bytes(Rank& rank) {
  return std::ranges::max(rank.gather_numbers({rank.ops().pool().stats().live_bytes}));
}

}  // namespace

StepBudget::StepBudget(Rank& rank, size_t room_bytes, std::optional<MemoryTier> forced_tier)
    : rank_(rank), forced_tier_(forced_tier), capacity_bytes_(most_live_bytes(rank) + room_bytes) {}

size_t StepBudget::most_batch_bytes() const {
  return std::min(capacity_bytes_ / 32, size_t{1} << 30) * rank_.n_ranks();
}

MemoryTier StepBudget::fastest_tier(const StepBytes& step, size_t live_bytes) const {
  const auto fits = [&](size_t bytes, size_t n_eighths) {
    return live_bytes + bytes / rank_.n_ranks() <=
           capacity_bytes_ / 8 * (step.is_last ? 7 : n_eighths);
  };
  if (fits(step.resident + step.later.value_or(0), step.later ? 6 : 4))
    return MemoryTier::kResident;
  return fits(step.recomputed, step.later ? 7 : 6) ? MemoryTier::kRecomputed : MemoryTier::kSpilled;
}

bool StepBudget::has_room_for(size_t bytes) const {
  return fastest_tier({.resident = bytes, .later = 0}, most_live_bytes(rank_)) ==
         MemoryTier::kResident;
}

MemoryTier StepBudget::fit(const StepBytes& step) const {
  const size_t live_bytes = most_live_bytes(rank_);
  Strategy strategy = rank_.strategy();
  strategy.tier = forced_tier_.value_or(std::max(fastest_tier(step, live_bytes), step.least_tier));
  strategy.log_passes = strategy.is_lean() ? kLogLeastPasses : 0;
  const size_t kept_bytes = live_bytes + step.recomputed / rank_.n_ranks();
  while (strategy.is_lean() && strategy.log_passes < kLogMostPasses &&
         kept_bytes + 2 * (kept_bytes >> strategy.log_passes) > capacity_bytes_) {
    ++strategy.log_passes;
  }
  strategy.scratch_bytes = capacity_bytes_ / 32;
  if (capacity_bytes_ < kSmallCapacityBytes) {
    strategy.log_least_block = std::min(strategy.log_least_block, kLogSmallBlock);
  }
  rank_.follow(strategy);
  return strategy.tier;
}

}  // namespace gyre::shard
