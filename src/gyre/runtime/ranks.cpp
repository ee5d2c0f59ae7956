#include "gyre/runtime/ranks.hpp"

#include <algorithm>

#include "gyre/comm/solo_group.hpp"

namespace gyre::detail {
namespace {

std::vector<runtime::OpenedDevice> just(runtime::OpenedDevice device) {
  std::vector<runtime::OpenedDevice> devices;
  devices.push_back(std::move(device));
  return devices;
}

ProveReport report_of(shard::Rank& rank) {
  std::vector<uint64_t> own = rank.sent_bytes();
  own.push_back(rank.ops().pool().stats().peak_bytes);
  own.push_back(rank.ops().spill_pool().stats().peak_bytes);
  const std::vector<uint64_t> all = rank.gather_numbers(own);
  const size_t n_stages = own.size() - 2;

  ProveReport report{.n_ranks = rank.n_ranks(), .spans = rank.finish_stages()};
  report.tier = rank.strategy().tier;
  for (size_t first = 0; first < all.size(); first += own.size()) {
    report.peak_bytes = std::max(report.peak_bytes, all[first + n_stages]);
    report.spilled_bytes = std::max(report.spilled_bytes, all[first + n_stages + 1]);
  }
  for (size_t i = 0; i < n_stages; ++i) {
    const StreamSpan& span = report.spans[i];
    auto total = std::ranges::find(report.stages, span.name, &StageTime::name);
    if (total == report.stages.end()) total = report.stages.insert(total, {span.name});
    total->ms += span.ms;
    for (size_t first = 0; first < all.size(); first += own.size()) {
      report.sent_bytes[span.name] += all[first + i];
    }
  }
  return report;
}

}  // namespace

DeviceState::DeviceState(std::vector<runtime::OpenedDevice> devices, const DeviceOptions& given)
    : team(std::move(devices)), options(given) {}

DeviceState::DeviceState(runtime::OpenedDevice device, const DeviceOptions& given)
    : DeviceState(just(std::move(device)), given) {}

DeviceState::DeviceState(runtime::Team::Member only, const DeviceOptions& given)
    : team(std::move(only)), options(given) {}

shard::Rank DeviceState::rank() {
  if (!solo_) solo_ = std::make_unique<SoloGroup>();
  return {ops(), *solo_};
}

std::string DeviceState::name() const {
  std::vector<std::string> names;
  std::string list;
  for (const runtime::Team::Member& member : team.members()) {
    const std::string own = member.device.ops->name();
    if (std::ranges::count(names, own) != 0) continue;
    list += names.empty() ? own : "," + own.substr(own.find(':') + 1);
    names.push_back(own);
  }
  return list;
}

uint32_t DeviceState::n_ranks_on(const Ops& ops) const {
  return n_processes_sharing *
         static_cast<uint32_t>(std::ranges::count(
             team.members(), ops.name(),
             [](const runtime::Team::Member& member) { return member.device.ops->name(); }));
}

Ranks::Ranks(DeviceState& device, shard::Rank::StageObserver observer)
    : device_(device), n_interpreted_before_(device.ops().n_interpreted_pieces()) {
  constexpr uint32_t kLogPasses = 2;
  shard::Strategy strategy = device.strategy;
  if (const std::optional<MemoryTier> tier = device.options.tier) {
    strategy.tier = *tier;
    strategy.log_passes = kLogPasses;
  }
  for (const auto& [opened, group] : device.team.members()) {
    ranks_.emplace_back(*opened.ops, *group, std::exchange(observer, {}), strategy);
    opened.ops->pool().restart_peak();
    opened.ops->spill_pool().restart_peak();
  }
}

void Ranks::follow(const shard::Strategy& strategy) {
  for (shard::Rank& rank : ranks_) rank.follow(strategy);
}

void Ranks::begin_stage(std::string_view name) {
  for (shard::Rank& rank : ranks_) rank.begin_stage(name);
}

void Ranks::for_each(const std::function<void(shard::Rank&)>& work) {
  device_.team.run([&](size_t member) { ranks_[member].guarded([&] { work(ranks_[member]); }); });
}

void Ranks::finish() {
  for_each([](shard::Rank& rank) { rank.finish_stages(); });
}

ProveReport Ranks::report() {
  ProveReport report = run(report_of);
  report.device = device_.name();
  report.n_interpreted_pieces = device_.ops().n_interpreted_pieces() - n_interpreted_before_;
  return report;
}

}  // namespace gyre::detail
