#include "gyre/api/planner.hpp"

#include <fmt/format.h>
#include <omp.h>

#include <algorithm>
#include <cmath>

#include "gyre/api/inputs.hpp"
#include "gyre/api/swirl_plan.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/comm/idle_group.hpp"
#include "gyre/cpu/host_room.hpp"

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

// All that a job's memory depends on besides its AIR, and a generous bound on that memory.
struct Shape {
  std::string description;
  double bound_bytes = 0;
};

Shape shape_of(const Job& job) {
  air::Heights heights;
  Shape shape;
  uint32_t log_blowup = 0;
  uint32_t log_tallest = 0;
  if (job.air.is_swirl()) {
    heights = heights_of(job.air, job.traces);
    const swirl::Params params = params_for(job, heights);
    log_blowup = params.log_blowup;
    log_tallest = params.log_stacked_height;
    shape.description = fmt::format("{} {} {} {}", params.log_skip, params.log_fold,
                                    params.max_degree, fmt::join(params.n_queries, ","));
  } else {
    const std::optional<Key>& key = job.options.key;
    const circle::Settings& settings =
        key ? circle_key_for(job.air, *key).shape.settings : job.options.circle;
    std::ranges::copy(log_rows_of(job.air, job.traces, settings), std::back_inserter(heights));
    log_blowup = settings.log_blowup;
    log_tallest = std::max(settings.log_lifting.value_or(0), std::ranges::max(heights).value_or(0));
    shape.description =
        fmt::format("{} {} {} {}", static_cast<int>(settings.hash), settings.fold_step,
                    settings.n_queries, settings.log_last_layer);
  }
  shape.description += fmt::format(" {} {}", log_blowup, log_tallest);

  double n_cells = std::ldexp(128, static_cast<int>(log_tallest));
  for (size_t i = 0; i < heights.size(); ++i) {
    const air::Table& table = job.air.definition.tables[i];
    const size_t n_columns = table.columns.size() + table.fixed_columns.size() + 2;
    const size_t n_parts = job.air.is_swirl() ? table.cached.size() + table.fixed_groups.size() : 0;
    n_cells += std::ldexp(4 * n_columns + 8 * table.lookups.size(),
                          static_cast<int>(heights[i].value_or(0))) +
               std::ldexp(4 * n_parts, static_cast<int>(log_tallest));
    shape.description += fmt::format(" {}", heights[i].value_or(UINT32_MAX));
  }
  for (const auto& [name, trace] : job.traces.tables) {
    shape.description +=
        fmt::format(" {}{}{}", static_cast<int>(trace.view.memory),
                    static_cast<int>(trace.view.layout), static_cast<int>(trace.view.order));
  }
  shape.bound_bytes = 4 * n_cells * (1 + std::ldexp(1, static_cast<int>(log_blowup)));
  return shape;
}

// Ranks that share hardware share its memory, unless the CPU's have been given budgets.
size_t own_room(const DeviceState& device, Ops& ops) {
  const MemoryPool& pool = ops.pool();
  const size_t live = pool.stats().live_bytes;
  const size_t allowed = pool.budget_bytes() - live;
  const bool is_cpu = ops.memory_kind() == Memory::kHost;
  if (is_cpu && device.options.memory_bytes) return allowed;
  const size_t free =
      is_cpu ? cpu::free_memory_bytes() : std::max(ops.capacity_bytes(), live) - live;
  return std::min(allowed, free / device.n_ranks_on(ops));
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

void require_room_to_spill(const DeviceState& device, Ranks& ranks, size_t spilled_bytes) {
  const bool is_cpu = device.ops().memory_kind() == Memory::kHost;
  const size_t n_sharing = device.team.members().size() * device.n_processes_sharing;
  const size_t room = least_over(ranks, [&](shard::Rank& rank) {
    rank.ops().spill_pool().trim();
    return (is_cpu ? cpu::free_spill_bytes() : cpu::free_memory_bytes()) / n_sharing;
  });
  if (spilled_bytes <= room) return;
  fail(ErrorCode::kOutOfMemory,
       "out of memory: this job fits only by spilling {} bytes from each rank to {}, which has {} "
       "free",
       spilled_bytes, is_cpu ? quote(cpu::spill_folder()) : "host memory", room);
}

// The CPU's scratch memory grows with a rank's threads, so a stand-in has as many as a true rank.
class ShareOfCores {
 public:
  explicit ShareOfCores(size_t n_ranks) {
    omp_set_num_threads(std::max(1, n_cores_ / static_cast<int>(n_ranks)));
  }
  ShareOfCores(const ShareOfCores&) = delete;
  ShareOfCores& operator=(const ShareOfCores&) = delete;
  ~ShareOfCores() { omp_set_num_threads(n_cores_); }

 private:
  int n_cores_ = omp_get_max_threads();
};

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

Rehearsal rehearse(const DeviceState& device, std::unique_ptr<Ops> ops, uint32_t n_ranks,
                   shard::Strategy strategy, const Script& script) {
  const bool is_gpu = ops->memory_kind() == Memory::kGpu;
  const bool packs = device.team.members().size() < device.team.n_ranks();
  auto group = std::make_unique<IdleGroup>(*ops, n_ranks, packs);
  Rehearsal rehearsal{
      std::make_shared<DeviceState>(pool::Team::Member{{std::move(ops)}, std::move(group)})};
  strategy.checks_traces = false;
  strategy.reads_traces = false;
  rehearsal.stand_in->strategy = strategy;
  const ShareOfCores share(device.team.members().size());
  Ranks ranks(*rehearsal.stand_in);
  script(Device(rehearsal.stand_in), ranks);
  rehearsal.report = ranks.report();
  // The openings pass through a GPU's memory, and their size varies a little with the queries.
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
      room = room_of(device, ranks);
    }
    if (needed <= room) {
      if (report.spilled_bytes != 0) require_room_to_spill(device, ranks, report.spilled_bytes);
      return strategy;
    }
    least = std::min(least, needed);
  }
  fail(ErrorCode::kOutOfMemory,
       "out of memory: this job needs at least {} bytes{}, and {} are free; `gyre plan` shows the "
       "choices",
       least, device.team.n_ranks() == 1 ? "" : " on each rank", room);
}

void choose_strategy(const Job& job) {
  constexpr double kScratchBytes = 2e9;
  ProverState& prover = job.prover;
  DeviceState& device = state_of(prover.device);
  Shape shape = shape_of(job);
  if (shape.description != prover.chosen_for) {
    const bool has_room_to_spare = shape.bound_bytes / device.team.n_ranks() + kScratchBytes <=
                                   static_cast<double>(room_of(device, job.ranks));
    prover.chosen_strategy = has_room_to_spare
                                 ? strategies_of(device).front()
                                 : fastest_that_fits(device, job.ranks, script_of(job), [&] {
                                     prover.plan.reset();
                                     prover.swirl_plan.reset();
                                   });
    prover.chosen_for = std::move(shape.description);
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
