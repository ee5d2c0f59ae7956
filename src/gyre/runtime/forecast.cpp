#include "gyre/api/forecast.hpp"

#include <algorithm>
#include <bit>

#include "gyre/api/topology.hpp"
#include "gyre/cpu/threads.hpp"
#include "gyre/gpu/gpu_ops.hpp"
#include "gyre/hal/stand_in.hpp"
#include "gyre/runtime/prover.hpp"

namespace gyre {
namespace {

constexpr double kNvLinkGbPerS = 300;

// Rates are in units a millisecond.
struct Speeds {
  double relative = 1;  // To an H100.
  double round_trip_ms = 0;
  double upload_bytes = 0;
  double spill_bytes = 0;
};

Speeds speeds_of(Ops& ops, const Topology& topology) {
  constexpr double kCoresLikeAnH100 = 520;
  constexpr double kPcieGbPerS = 32;
  constexpr double kPcieEfficiency = 0.7;
  auto* gpu = runtime::as_gpu(ops);
  if (gpu == nullptr) return {static_cast<double>(cpu::n_workers()) / kCoresLikeAnH100, 0, 1, 1e6};
  const GpuInfo& info = topology.gpu(gpu->driver().properties().ordinal);
  const double bus = 1e6 * kPcieEfficiency * info.host_gb_per_s.value_or(kPcieGbPerS);
  return {info.speed, 0.025, bus, bus};
}

// The rates are those that the stages of docs/reference/performance.md reach.
double h100_ms(const Work& work) {
  return work.butterflies / 2.2e9 + work.blake2s_blocks / 19e6 +
         work.poseidon252_permutations / 1e5 + work.poseidon2_permutations / 5.5e6 +
         work.products / 3e9 + work.streamed_bytes / 2.6e9;
}

uint64_t total_sent(const ProveReport& report) {
  uint64_t total = 0;
  for (const auto& [stage, bytes] : report.sent_bytes) total += bytes;
  return total;
}

class Forecaster {
 public:
  Forecaster(detail::ProverState& prover, const Traces& traces, const ProveOptions& options)
      : device_(state_of(prover.device)),
        ranks_(device_),
        script_(runtime::task_of(prover, traces, runtime::without_cached_columns(options)).script),
        topology_(survey_gpus(device_.ops().memory_kind() == Memory::kGpu ? "gpu" : "cpu")),
        speeds_(speeds_of(device_.ops(), topology_)) {}

  const Topology& topology() const { return topology_; }
  size_t free_bytes() { return runtime::room_of(ranks_); }
  bool can_spill(const ProveReport& report) {
    return report.spilled_bytes == 0 ||
           report.spilled_bytes <= runtime::spill_room_of(ranks_, report.peak_bytes);
  }

  ProveReport memory(uint32_t n_ranks, const shard::Strategy& strategy) const {
    return runtime::dry_run(device_, device_.ops().make_stand_in(), n_ranks, strategy, script_)
        .report;
  }

  struct Times {
    double proving_ms = 0;
    double upload_ms = 0;
  };

  // With so many ranks on each device.
  Times times(uint32_t n_ranks, uint32_t n_sharing, const shard::Strategy& strategy,
              double link_gb_per_s) const {
    constexpr double kPassesOverSpill = 4;
    Ops& ops = device_.ops();
    auto counter =
        std::make_unique<StandInOps>(ops.memory_kind(), ops.make_stand_in()->batch_bytes());
    const Work& work = counter->work();
    const runtime::DryRun run =
        runtime::dry_run(device_, std::move(counter), n_ranks, strategy, script_);
    const double sent =
        n_sharing == n_ranks ? 0 : static_cast<double>(total_sent(run.report)) / n_ranks;
    const auto spilled = static_cast<double>(run.report.spilled_bytes);
    return {n_sharing * (h100_ms(work) / speeds_.relative + sent / (1e6 * link_gb_per_s) +
                         kPassesOverSpill * spilled / speeds_.spill_bytes) +
                work.round_trips * speeds_.round_trip_ms,
            n_sharing * work.uploaded_bytes / speeds_.upload_bytes};
  }

  Forecast::Split split(uint32_t n_ranks, double link_gb_per_s) const {
    const shard::Strategy strategy = runtime::strategies_of(device_).front();
    const ProveReport report = memory(n_ranks, strategy);
    const auto [proving_ms, upload_ms] = times(n_ranks, 1, strategy, link_gb_per_s);
    return {n_ranks, report.peak_bytes, total_sent(report), proving_ms + upload_ms};
  }

 private:
  detail::DeviceState& device_;
  runtime::Ranks ranks_;
  runtime::Script script_;
  Topology topology_;
  Speeds speeds_;
};

}  // namespace

Forecast forecast(const Prover& prover, const Traces& traces, const ProveOptions& options,
                  std::optional<double> link_gb_per_s) {
  detail::ProverState& state = state_of(prover);
  const detail::DeviceState& device = state_of(state.device);
  const Traces shaped = runtime::outline_traces(state, traces, options);
  Forecaster forecaster(state, shaped, options);
  const Topology& topology = forecaster.topology();
  Forecast result{.least_bytes = SIZE_MAX, .free_bytes = forecaster.free_bytes()};
  if (options.key) runtime::require_key_fits(state.driver, state.air, shaped, *options.key);
  for (const air::Table& table : state_of(state.air).definition.tables) {
    if (table.intermediates.empty()) continue;
    result.lowered.push_back({table.name, table.intermediates.size(), table.columns.size()});
  }
  result.link_gb_per_s =
      link_gb_per_s.value_or(topology.slowest_gb_per_s(topology.usable()).value_or(kNvLinkGbPerS));

  const uint32_t n_ranks = device.team.n_ranks();
  shard::Strategy chosen;
  for (const shard::Strategy& strategy : runtime::strategies_of(device)) {
    const ProveReport report = forecaster.memory(n_ranks, strategy);
    if (result.peak_bytes == 0) result.peak_bytes = report.peak_bytes;
    if (report.peak_bytes >= result.least_bytes) continue;
    result.least_bytes = report.peak_bytes;
    if (result.tier) continue;
    chosen = strategy;
    result.planned_bytes = report.peak_bytes;
    result.spilled_bytes = report.spilled_bytes;
    if (report.peak_bytes <= result.free_bytes && forecaster.can_spill(report)) {
      result.tier = strategy.tier;
    }
  }
  const auto [proving_ms, upload_ms] =
      forecaster.times(n_ranks, device.n_ranks_on(device.ops()), chosen, result.link_gb_per_s);
  result.ms = proving_ms + upload_ms;
  result.upload_ms = upload_ms;
  result.proofs_per_second = 1000 / std::max(proving_ms, upload_ms);
  for (uint32_t n = 1; n <= runtime::kMostRanks; n *= 2) {
    result.splits.push_back(forecaster.split(n, result.link_gb_per_s));
  }
  return result;
}

uint32_t runtime::best_n_ranks(const Driver& driver, std::string_view choice,
                               const DeviceOptions& device_options, const Air& air,
                               const Traces& traces, const ProveOptions& options) {
  constexpr double kLeastMsToSplit = 200;  // Starting another GPU takes about as long.
  constexpr double kLeastGain = 1.2;
  const size_t n_gpus = survey_gpus(choice).usable().size();
  if (n_gpus < 2) return 1;
  const auto most =
      static_cast<uint32_t>(std::bit_floor(std::min<size_t>(n_gpus, runtime::kMostRanks)));
  DeviceOptions one = device_options;
  one.n_ranks = 1;
  ProverState prover{Device::open(choice, one), air, driver};
  Forecaster forecaster(prover, outline_traces(prover, traces, options), options);

  Forecast::Split best = forecaster.split(1, kNvLinkGbPerS);
  while (best.peak_bytes > forecaster.free_bytes() && best.n_ranks < most) {
    best = forecaster.split(2 * best.n_ranks, kNvLinkGbPerS);
  }
  if (best.ms < kLeastMsToSplit || best.n_ranks == most) return best.n_ranks;

  const Topology measured = survey_gpus(choice, Survey::kMeasure);
  const auto split_as_measured = [&](uint32_t n_ranks) {
    return forecaster.split(n_ranks,
                            measured.slowest_gb_per_s(measured.place_ranks(n_ranks)).value_or(1));
  };
  best = split_as_measured(best.n_ranks);
  for (uint32_t n_ranks = 2 * best.n_ranks; n_ranks <= measured.usable().size() && n_ranks <= most;
       n_ranks *= 2) {
    const Forecast::Split split = split_as_measured(n_ranks);
    if (kLeastGain * split.ms < best.ms) best = split;
  }
  return best.n_ranks;
}

}  // namespace gyre
