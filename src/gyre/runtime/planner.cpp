#include "gyre/runtime/planner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "gyre/protocol/inputs.hpp"
#include "gyre/api/swirl_plan.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/base/resource_share.hpp"
#include "gyre/base/text.hpp"
#include "gyre/comm/idle_group.hpp"
#include "gyre/cpu/host_room.hpp"
#include "gyre/runtime/devices/gpu_room.hpp"

namespace gyre::detail {
namespace {

constexpr size_t kMiB = size_t{1} << 20;

struct Rung {
  MemoryTier tier;
  uint32_t log_passes;
  size_t scratch_bytes;
};

constexpr Rung kLadder[] = {
    {MemoryTier::kResident, 0, SIZE_MAX},    {MemoryTier::kResident, 0, 64 * kMiB},
    {MemoryTier::kResident, 0, kMiB},        {MemoryTier::kRecomputed, 1, 128 * kMiB},
    {MemoryTier::kRecomputed, 2, 64 * kMiB}, {MemoryTier::kRecomputed, 3, 16 * kMiB},
    {MemoryTier::kRecomputed, 4, kMiB},      {MemoryTier::kSpilled, 3, 64 * kMiB},
    {MemoryTier::kSpilled, 4, kMiB / 4}};

const circle::Settings& circle_settings_of(const Job& job) {
  const std::optional<Key>& key = job.options.key;
  return key ? circle_key_for(job.air, *key).shape.settings : job.options.circle;
}

// All that a job's memory depends on besides its AIR.
std::string shape_of(const Job& job) {
  std::string shape;
  if (job.air.is_swirl()) {
    const air::Heights heights = heights_of(job.air, job.traces);
    const swirl::Params params = params_for(job, heights);
    shape = fmt::format("{} {} {} {} {} {}", params.log_blowup, params.log_stacked_height,
                        params.log_skip, params.log_fold, params.max_degree,
                        fmt::join(params.n_queries, ","));
    for (const std::optional<uint32_t> log_rows : heights) {
      shape += fmt::format(" {}", log_rows.value_or(UINT32_MAX));
    }
  } else {
    const circle::Settings& settings = circle_settings_of(job);
    shape = fmt::format("{} {} {} {} {} {} {} {}", static_cast<int>(settings.hash),
                        settings.log_blowup, settings.log_lifting.value_or(0), settings.fold_step,
                        settings.n_queries, settings.pow_bits, settings.log_last_layer,
                        fmt::join(log_rows_of(job.air, job.traces, settings), ","));
  }
  for (const auto& [name, trace] : job.traces.tables) {
    const TraceView& view = trace.view;
    // A device reads a trace where it lies only if its columns are aligned.
    const bool is_aligned =
        reinterpret_cast<uintptr_t>(view.data) % 16 == 0 && view.stride % 4 == 0;
    shape +=
        fmt::format(" {}{}{}{:d}{:d}", static_cast<int>(view.memory), static_cast<int>(view.layout),
                    static_cast<int>(view.order), is_aligned, view.is_montgomery);
  }
  return shape;
}

double cells_in(size_t n_columns, uint32_t log_rows) {
  return std::ldexp(n_columns, static_cast<int>(log_rows));
}

double bytes_with_extension(double n_cells, uint32_t log_blowup) {
  return sizeof(uint32_t) * n_cells * (1 + cells_in(1, log_blowup));
}

// Well above what the fastest strategy takes on all ranks together, but for its scratch memory.
double generous_swirl_bytes(const Job& job) {
  const air::Heights heights = heights_of(job.air, job.traces);
  const swirl::Params params = params_for(job, heights);
  double n_cells = cells_in(128, params.log_stacked_height);
  for (size_t i = 0; i < heights.size(); ++i) {
    const air::Table& table = job.air.definition.tables[i];
    const size_t n_columns = table.columns.size() + table.fixed_columns.size() + 2;
    const size_t n_parts = table.cached.size() + table.fixed_groups.size();
    n_cells += cells_in(4 * n_columns + 8 * table.lookups.size(), heights[i].value_or(0)) +
               cells_in(4 * n_parts, params.log_stacked_height);
  }
  return bytes_with_extension(n_cells, params.log_blowup);
}

// Likewise. The layout has the columns that Gyre adds, and each offset that one is read at may take
// a copy of it.
double generous_circle_bytes(const Job& job) {
  const circle::Settings& settings = circle_settings_of(job);
  const circle::StarkLayout layout =
      circle::make_layout(job.air.definition, log_rows_of(job.air, job.traces, settings), settings);
  double n_cells = cells_in(128, layout.log_lifted_rows);
  for (const auto& tree : layout.trees) {
    for (const auto& column : tree) {
      n_cells += cells_in(4 * std::max<size_t>(column.mask.size(), 1), column.log_rows);
    }
  }
  for (const circle::Component& component : layout.components) {
    n_cells += cells_in(8 * component.table->lookups.size(), component.log_rows);
  }
  return bytes_with_extension(n_cells, layout.settings.log_blowup);
}

// Ranks that share hardware share its memory.
size_t own_room(const DeviceState& device, Ops& ops) {
  const MemoryPool& pool = ops.pool();
  const size_t live = pool.stats().live_bytes;
  const size_t allowed = pool.budget_bytes() - live;
  if (ops.memory_kind() == Memory::kHost) return std::min(allowed, cpu::free_memory_bytes(live));
  return std::min(allowed, runtime::free_gpu_bytes(ops) / device.n_ranks_on(ops));
}

// Processes may differ in their cores and hosts, and must all come to one choice.
template <class Own>
uint64_t least_over(Ranks& ranks, Own own) {
  return ranks.run(
      [&](shard::Rank& rank) { return std::ranges::min(rank.gather_numbers({own(rank)})); });
}

uint64_t most_over(Ranks& ranks, uint64_t own) {
  return ~least_over(ranks, [&](shard::Rank& /*rank*/) { return ~own; });
}

[[noreturn]] void fail_to_spill(const DeviceState& device, size_t spilled_bytes, size_t room) {
  const bool is_cpu = device.ops().memory_kind() == Memory::kHost;
  fail(ErrorCode::kOutOfMemory,
       "out of memory: this job fits only by spilling {} bytes from each rank to {}, where it can "
       "have {}",
       spilled_bytes, is_cpu ? quote(cpu::spill_folder()) : "host memory", room);
}

}  // namespace

std::vector<shard::Strategy> strategies_of(const DeviceState& device) {
  std::vector<shard::Strategy> strategies;
  for (const auto& [tier, log_passes, scratch_bytes] : kLadder) {
    if (tier != device.options.tier.value_or(tier)) continue;
    shard::Strategy& strategy = strategies.emplace_back(device.strategy);
    strategy.tier = tier;
    strategy.log_passes = log_passes;
    strategy.scratch_bytes = std::min(strategy.scratch_bytes, scratch_bytes);
  }
  return strategies;
}

size_t room_of(DeviceState& device, Ranks& ranks) {
  return least_over(ranks, [&](shard::Rank& rank) { return own_room(device, rank.ops()); });
}

size_t spill_room_of(Ranks& ranks, size_t working_bytes) {
  return least_over(ranks, [&](shard::Rank& rank) {
    Ops& ops = rank.ops();
    ops.spill_pool().trim();
    if (ops.memory_kind() == Memory::kHost) return cpu::free_spill_bytes(working_bytes);
    const size_t room = cpu::free_memory_bytes();
    // An integrated GPU works in the memory that it spills to.
    return runtime::is_integrated_gpu(ops) ? room - std::min(room, working_bytes) : room;
  });
}

Rehearsal rehearse(const DeviceState& device, std::unique_ptr<Ops> ops, uint32_t n_ranks,
                   shard::Strategy strategy, const Script& script) {
  const bool is_gpu = ops->memory_kind() == Memory::kGpu;
  const bool packs = device.team.members().size() < device.team.n_ranks();
  auto group = std::make_unique<IdleGroup>(*ops, n_ranks, packs);
  Rehearsal rehearsal{
      std::make_shared<DeviceState>(runtime::Team::Member{{std::move(ops)}, std::move(group)})};
  strategy.checks_traces = false;
  strategy.reads_traces = false;
  rehearsal.stand_in->strategy = strategy;
  // The CPU's scratch memory grows with a rank's threads, so a stand-in has as many as a true rank.
  const ScopedShare share(current_share().split(device.team.members().size()));
  Ranks ranks(*rehearsal.stand_in);
  script(Device(rehearsal.stand_in), ranks);
  rehearsal.report = ranks.report();
  // Other ranks' lists of copies may be a little longer than the first's.
  size_t& peak = rehearsal.report.peak_bytes;
  if (is_gpu) peak += peak / 256 + kMiB / 16;
  return rehearsal;
}

// Cached columns that are given belong to the true device, so the stand-in commits to its own.
Script script_of(const Job& job) {
  Traces traces = job.traces;
  for (auto& [name, trace] : traces.tables) trace.view.known_canonical = true;
  const ProveOptions options{job.options.circle, job.options.swirl, job.options.key};
  return [air = job.prover.air, traces, options](const Device& stand_in, Ranks& ranks) {
    ProverState prover{stand_in, air};
    const Job rehearsed{prover, state_of(air), ranks, traces, options};
    (state_of(air).is_swirl() ? prove_swirl : prove_circle)(rehearsed);
  };
}

shard::Strategy fastest_that_fits(DeviceState& device, Ranks& ranks, const Script& script,
                                  const std::function<void()>& make_room) {
  size_t room = room_of(device, ranks);
  size_t least = SIZE_MAX;
  size_t spilled_bytes = 0;
  size_t spill_room = 0;
  for (const shard::Strategy& strategy : strategies_of(device)) {
    const ProveReport report =
        rehearse(device, device.ops().make_stand_in(), device.team.n_ranks(), strategy, script)
            .report;
    const size_t needed = most_over(ranks, report.peak_bytes);
    if (needed > room && least == SIZE_MAX) {
      make_room();
      ranks.run([](shard::Rank& rank) {
        rank.ops().trim();
        rank.ops().pool().restart_peak();
      });
      // The dry run has grown the heap, which the room's margin already allows for.
      room = std::max(room, room_of(device, ranks));
    }
    if (needed <= room) {
      if (report.spilled_bytes == 0) return strategy;
      spilled_bytes = most_over(ranks, report.spilled_bytes);
      spill_room = spill_room_of(ranks, needed);
      if (spilled_bytes <= spill_room) return strategy;
    }
    least = std::min(least, needed);
  }
  if (spilled_bytes != 0) fail_to_spill(device, spilled_bytes, spill_room);
  fail(ErrorCode::kOutOfMemory,
       "out of memory: this job needs at least {} bytes{}, and {} are free; `gyre plan` shows the "
       "choices",
       least, device.team.n_ranks() == 1 ? "" : " on each rank", room);
}

void choose_strategy(const Job& job) {
  constexpr double kScratchBytes = 2e9;
  ProverState& prover = job.prover;
  DeviceState& device = state_of(prover.device);
  std::string shape = shape_of(job);
  if (shape != prover.chosen_for) {
    const double bound_bytes =
        job.air.is_swirl() ? generous_swirl_bytes(job) : generous_circle_bytes(job);
    const bool has_room_to_spare = bound_bytes / device.team.n_ranks() + kScratchBytes <=
                                   static_cast<double>(room_of(device, job.ranks));
    prover.chosen_strategy = has_room_to_spare
                                 ? strategies_of(device).front()
                                 : fastest_that_fits(device, job.ranks, script_of(job), [&] {
                                     prover.plan.reset();
                                     prover.swirl_plan.reset();
                                   });
    prover.chosen_for = std::move(shape);
  }
  job.ranks.follow(prover.chosen_strategy);
}

// A key is made from the heights alone, so the job may lack its public values.
void choose_strategy_if_any_fits(const Job& job) {
  Traces traces = job.traces;
  traces.public_values.clear();
  for (const std::string& name : job.air.definition.publics) traces.public_values[name] = 0;
  try {
    choose_strategy({job.prover, job.air, job.ranks, traces, job.options});
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kOutOfMemory) throw;
    job.ranks.follow(strategies_of(state_of(job.prover.device)).back());
  }
}

}  // namespace gyre::detail
