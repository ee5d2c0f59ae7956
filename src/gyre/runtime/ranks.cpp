#include "gyre/runtime/ranks.hpp"

#include <algorithm>

#include "gyre/comm/groups.hpp"

namespace gyre::runtime {
namespace {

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

Ranks::Ranks(DeviceState& device, shard::Watcher watcher)
    : device_(device), n_interpreted_before_(device.ops().n_interpreted_pieces()) {
  for (const auto& [opened, group] : device.team.members()) {
    ranks_.emplace_back(*opened.ops, *group, std::exchange(watcher, {}), device.strategy);
    opened.ops->pool().restart_peak();
    opened.ops->spill_pool().restart_peak();
  }
}

void Ranks::follow(const shard::Strategy& strategy) {
  for (shard::Rank& rank : ranks_) rank.follow(strategy);
}

void Ranks::begin_stage(Stage stage) {
  for (shard::Rank& rank : ranks_) rank.begin_stage(stage);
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

}  // namespace gyre::runtime
