#include "gyre/runtime/planner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/base/threads.hpp"
#include "gyre/comm/groups.hpp"
#include "gyre/cpu/host_pool.hpp"
#include "gyre/runtime/devices/devices.hpp"

namespace gyre::runtime {
namespace {

constexpr size_t kMiB = size_t{1} << 20;

// From the fastest to the leanest.
constexpr shard::Strategy kStrategies[] = {
    {},
    {.scratch_bytes = 512 * kMiB},
    {.scratch_bytes = 64 * kMiB},
    {.scratch_bytes = kMiB},
    {.tier = MemoryTier::kRecomputed, .log_passes = 1, .scratch_bytes = 128 * kMiB},
    {.tier = MemoryTier::kRecomputed, .log_passes = 2, .scratch_bytes = 64 * kMiB},
    {.tier = MemoryTier::kRecomputed, .log_passes = 3, .scratch_bytes = 16 * kMiB},
    {.tier = MemoryTier::kRecomputed,
     .log_passes = 2,
     .scratch_bytes = 64 * kMiB,
     .n_remade_tables = 2},
    {.tier = MemoryTier::kRecomputed,
     .log_passes = 3,
     .scratch_bytes = 64 * kMiB,
     .n_remade_tables = 4},
    {.tier = MemoryTier::kRecomputed, .log_passes = 4, .scratch_bytes = kMiB},
    // Short tables are kept whole in every tier. Smaller blocks lower what counts as short.
    {.tier = MemoryTier::kRecomputed, .log_passes = 5, .scratch_bytes = kMiB, .log_least_block = 5},
    {.tier = MemoryTier::kRecomputed,
     .log_passes = 4,
     .scratch_bytes = 16 * kMiB,
     .n_remade_tables = 16},
    {.tier = MemoryTier::kSpilled, .log_passes = 3, .scratch_bytes = 64 * kMiB},
    {.tier = MemoryTier::kSpilled,
     .log_passes = 4,
     .scratch_bytes = kMiB / 4,
     .log_least_block = 5}};

// Several times what the fastest strategy takes on a rank. A dry run repeats all of the host's
// work, which would be felt beside a GPU's proof, so none is made where even this much is free.
double generous_bytes(const DeviceState& device, const ProofShape& shape) {
  constexpr double kScratchBytes = 2e9;
  constexpr double kColumnsOfOpening = 32;  // For the composition, and FRI's or WHIR's layers.
  double n_cells = std::ldexp(kColumnsOfOpening, static_cast<int>(shape.log_height));
  for (const auto& [log_rows, n_columns, n_lookups] : shape.tables) {
    n_cells += std::ldexp(n_columns + 2 * n_lookups, static_cast<int>(log_rows));
  }
  const double bytes_with_extension = sizeof(uint32_t) * (1 + std::exp2(shape.log_blowup));
  return 4 * n_cells * bytes_with_extension / device.team.n_ranks() +
         4 * static_cast<double>(shape.array_bytes) + kScratchBytes;
}

MemoryNeed need_of(DeviceState& device, const Task& task, const shard::Strategy& strategy) {
  return device.needs.get({task.shape, strategy, current_share().n_threads}, [&] {
    const ProveReport report =
        dry_run(device, device.ops().make_stand_in(), device.team.n_ranks(), strategy, task.script)
            .report;
    return MemoryNeed{report.peak_bytes, report.spilled_bytes};
  });
}

// Ranks that share hardware share its memory.
size_t own_room(const DeviceState& device, Ops& ops) {
  const MemoryPool& pool = ops.pool();
  const size_t live = pool.stats().live_bytes;
  const size_t allowed = pool.budget_bytes() - live;
  if (ops.memory_kind() == Memory::kHost) return std::min(allowed, cpu::free_memory_bytes(live));
  return std::min(allowed, free_gpu_bytes(ops) / device.n_ranks_on(ops));
}

// Processes may differ in their cores and hosts, and must all come to one choice.
template <class Own>
uint64_t least_over(Ranks& ranks, Own own) {
  return ranks.run(
      [&](shard::Rank& rank) { return std::ranges::min(rank.gather_numbers({own(rank)})); });
}

MemoryNeed most_need_of(Ranks& ranks, const Task& task, const shard::Strategy& strategy) {
  const auto most = [&](uint64_t own) {
    return ~least_over(ranks, [&](shard::Rank& /*rank*/) { return ~own; });
  };
  const MemoryNeed own = need_of(ranks.device(), task, strategy);
  return {most(own.peak_bytes), most(own.spilled_bytes)};
}

[[noreturn]] void fail_to_spill(const DeviceState& device, size_t spilled_bytes, size_t room) {
  const bool is_cpu = device.ops().memory_kind() == Memory::kHost;
  fail(ErrorCode::kOutOfMemory,
       "out of memory: this job fits only by spilling {} bytes from each rank to {}, where it can "
       "have {}",
       spilled_bytes, is_cpu ? quote(cpu::spill_folder()) : "host memory", room);
}

shard::Strategy fastest_that_fits(Ranks& ranks, const Task& task) {
  const DeviceState& device = ranks.device();
  const std::vector<shard::Strategy> strategies = strategies_of(device, task.can_remake_tables);
  size_t room = room_of(ranks);
  if (generous_bytes(device, task.shape) <= static_cast<double>(room)) return strategies.front();
  if (most_need_of(ranks, task, strategies.front()).peak_bytes > room) {
    if (task.release) task.release();
    ranks.run([](shard::Rank& rank) {
      rank.ops().trim();
      rank.ops().pool().restart_peak();
    });
    // The dry run has grown the heap, which the room's margin already allows for.
    room = std::max(room, room_of(ranks));
  }
  size_t least_bytes = SIZE_MAX;
  size_t spilled_bytes = 0;
  size_t spill_room = 0;
  for (const shard::Strategy& strategy : strategies) {
    const MemoryNeed need = most_need_of(ranks, task, strategy);
    least_bytes = std::min(least_bytes, need.peak_bytes);
    if (need.peak_bytes > room) continue;
    if (need.spilled_bytes == 0) return strategy;
    spilled_bytes = need.spilled_bytes;
    spill_room = spill_room_of(ranks, need.peak_bytes);
    if (spilled_bytes <= spill_room) return strategy;
  }
  if (spilled_bytes != 0) fail_to_spill(device, spilled_bytes, spill_room);
  fail(ErrorCode::kOutOfMemory,
       "out of memory: this job needs at least {} bytes{}, and {} are free{}", least_bytes,
       device.team.n_ranks() == 1 ? "" : " on each rank", room, task.advice);
}

}  // namespace

std::vector<shard::Strategy> strategies_of(const DeviceState& device, bool can_remake_tables) {
  std::vector<shard::Strategy> strategies;
  for (const shard::Strategy& listed : kStrategies) {
    if (listed.tier != device.options.tier.value_or(listed.tier)) continue;
    if (listed.n_remade_tables != 0 && !can_remake_tables) continue;
    shard::Strategy& strategy = strategies.emplace_back(device.strategy);
    strategy.tier = listed.tier;
    strategy.log_passes = listed.log_passes;
    strategy.n_remade_tables = std::max(strategy.n_remade_tables, listed.n_remade_tables);
    strategy.scratch_bytes = std::min(strategy.scratch_bytes, listed.scratch_bytes);
    strategy.log_least_block = std::min(strategy.log_least_block, listed.log_least_block);
  }
  return strategies;
}

size_t room_of(Ranks& ranks) {
  return least_over(ranks, [&](shard::Rank& rank) { return own_room(ranks.device(), rank.ops()); });
}

size_t spill_room_of(Ranks& ranks, size_t working_bytes) {
  return least_over(ranks, [&](shard::Rank& rank) {
    Ops& ops = rank.ops();
    ops.spill_pool().trim();
    if (ops.memory_kind() == Memory::kHost) return cpu::free_spill_bytes(working_bytes);
    const size_t room = cpu::free_memory_bytes();
    // An integrated GPU works in the memory that it spills to.
    return is_integrated_gpu(ops) ? room - std::min(room, working_bytes) : room;
  });
}

DryRun dry_run(const DeviceState& device, std::unique_ptr<Ops> ops, uint32_t n_ranks,
               shard::Strategy strategy, const Script& script) {
  const bool is_gpu = ops->memory_kind() == Memory::kGpu;
  const bool packs =
      dynamic_cast<PackedGroup*>(device.team.members().front().group.get()) != nullptr;
  auto group = std::make_unique<IdleGroup>(*ops, n_ranks, packs);
  DryRun run{std::make_shared<DeviceState>(Team::Member{{std::move(ops)}, std::move(group)})};
  strategy.checks_traces = false;
  strategy.reads_traces = false;
  run.stand_in->strategy = strategy;
  // The CPU's scratch memory grows with a rank's threads, so a stand-in has as many as a true rank.
  const ScopedShare share(current_share().split(device.team.members().size()));
  Ranks ranks(*run.stand_in);
  script(Device(run.stand_in), ranks);
  run.report = ranks.report();
  // Other ranks' lists of copies may be a little longer than the first's.
  size_t& peak = run.report.peak_bytes;
  if (is_gpu) peak += peak / 256 + kMiB / 16;
  return run;
}

shard::Strategy plan(Ranks& ranks, const Task& task) {
  ranks.follow(fastest_that_fits(ranks, task));
  return ranks.strategy();
}

void plan_or_take_leanest(Ranks& ranks, const std::function<void()>& make_plan) {
  try {
    make_plan();
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kOutOfMemory) throw;
    ranks.follow(strategies_of(ranks.device()).back());
  }
}

bool fits(Ranks& ranks, const Task& task, const shard::Strategy& strategy) {
  const MemoryNeed need = most_need_of(ranks, task, strategy);
  return need.peak_bytes <= room_of(ranks) &&
         (need.spilled_bytes == 0 || need.spilled_bytes <= spill_room_of(ranks, need.peak_bytes));
}

size_t peak_bytes(DeviceState& device, const Task& task, size_t enough_bytes) {
  const double bound = generous_bytes(device, task.shape);
  if (bound <= static_cast<double>(enough_bytes)) return static_cast<size_t>(bound);
  return need_of(device, task, strategies_of(device).front()).peak_bytes;
}

}  // namespace gyre::runtime
