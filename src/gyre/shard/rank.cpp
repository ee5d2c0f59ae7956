#include "gyre/shard/rank.hpp"

#include <algorithm>

#include "gyre/base/fail.hpp"
#include "gyre/hal/upload_stopwatch.hpp"

namespace gyre::shard {

Rank::Rank(Ops& ops, Group& group, Watcher watcher, const Strategy& strategy)
    : ops_(ops),
      group_(group),
      index_(group.rank()),
      log_ranks_(floor_log2(group.size())),
      watcher_(std::move(watcher)),
      stopwatch_(ops.make_stopwatch()) {
  follow(strategy);
}

void Rank::follow(const Strategy& strategy) {
  strategy_ = strategy;
  ops_.limit_scratch(strategy.scratch_bytes);
}

// An FFT across the ranks deals each block out again, four rows or more to a rank.
Cut Rank::cut_for(uint32_t log_rows, uint32_t log_least) const {
  const Cut cut{0, log_ranks_, strategy_.is_lean() ? std::max(1U, strategy_.log_passes) : 0};
  const uint32_t log_block = std::max({strategy_.log_least_block, log_ranks_ + 2, log_least});
  return log_rows >= cut.log_blocks() + log_block ? cut : Cut{};
}

MemoryPool& Rank::tall_pool() const {
  return strategy_.tier == MemoryTier::kSpilled ? ops_.spill_pool() : ops_.pool();
}

MemoryPool& Rank::pool_for(size_t n_elements) const {
  return n_elements >> (2 * strategy_.log_least_block) != 0 ? tall_pool() : ops_.pool();
}

void Rank::count_sent(size_t n_words) {
  if (!sent_bytes_.empty()) sent_bytes_.back() += sizeof(uint32_t) * n_words;
}

void Rank::exchange(std::span<const Group::Send> sends, std::span<const Group::Receive> receives) {
  std::vector<RegionCopy> own;
  std::vector<Group::Send> outgoing;
  std::vector<Group::Receive> incoming;
  for (const Group::Send& send : sends) {
    if (send.peer == index_) {
      own.push_back({send.region});
    } else {
      outgoing.push_back(send);
      count_sent(send.region.n_words());
    }
  }
  auto copy = own.begin();
  for (const Group::Receive& receive : receives) {
    if (receive.peer == index_) {
      copy++->to = receive.region;
    } else {
      incoming.push_back(receive);
    }
  }
  if (!own.empty()) ops_.copy(own);
  group_.exchange(outgoing, incoming);
}

std::vector<uint32_t> Rank::all_gather(std::span<const uint32_t> words) {
  count_sent(words.size() * (n_ranks() - 1));
  return group_.all_gather(words);
}

std::vector<uint64_t> Rank::gather_numbers(const std::vector<uint64_t>& own) {
  const std::vector<uint32_t> words = all_gather(words_of(own));
  std::vector<uint64_t> all(words.size() / 2);
  for (size_t i = 0; i < all.size(); ++i) all[i] = uint64_t{words[2 * i + 1]} << 32 | words[2 * i];
  return all;
}

void Rank::begin_stage(Stage stage) {
  ops_.spill_pool().page_out();
  sent_bytes_.push_back(0);
  stopwatch_->mark();
  range_.reset();
  const std::string name(stage_name(stages_.emplace_back(stage)));
  range_ = std::make_unique<ProfilerRange>(name);
  if (watcher_.on_stage) watcher_.on_stage(name);
  check_stop();
}

void Rank::check_stop() const {
  if (watcher_.stop_token.stop_requested()) fail(ErrorCode::kCancelled, "the work was cancelled");
}

std::vector<StreamSpan> Rank::finish_stages() {
  stopwatch_->mark();
  std::vector<StreamSpan> uploads;
  if (auto* both = dynamic_cast<UploadStopwatch*>(stopwatch_.get())) uploads = both->take_uploads();
  const std::vector<double> intervals = stopwatch_->take_intervals();
  std::vector<StreamSpan> spans;
  double begin_ms = 0;
  for (size_t i = 0; i < stages_.size(); ++i) {
    spans.push_back({"compute", std::string(stage_name(stages_[i])), begin_ms, intervals[i]});
    begin_ms += intervals[i];
  }
  spans.insert(spans.end(), uploads.begin(), uploads.end());
  stages_.clear();
  sent_bytes_.clear();
  range_.reset();
  return spans;
}

}  // namespace gyre::shard
