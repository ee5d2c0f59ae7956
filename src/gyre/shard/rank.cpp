#include "gyre/shard/rank.hpp"

#include <algorithm>

#include "gyre/base/fail.hpp"

namespace gyre::shard {

Rank::Rank(Ops& ops, Group& group, StageObserver observer)
    : ops_(ops), group_(group), observer_(std::move(observer)), stopwatch_(ops.make_stopwatch()) {
  if (group.size() != 1) {
    fail_input("a proof runs on one rank, but {} were asked for", group.size());
  }
}

void Rank::begin_stage(std::string_view name) {
  stopwatch_->mark();
  stages_.emplace_back(name);
  if (observer_) observer_(name);
}

std::vector<StageTime> Rank::finish_stages() {
  stopwatch_->mark();
  const std::vector<double> intervals = stopwatch_->take_intervals();
  std::vector<StageTime> times;
  for (size_t i = 0; i < stages_.size(); ++i) {
    const auto known = std::ranges::find(times, stages_[i], &StageTime::name);
    if (known == times.end()) {
      times.push_back({stages_[i], intervals[i]});
    } else {
      known->ms += intervals[i];
    }
  }
  stages_.clear();
  return times;
}

}  // namespace gyre::shard
