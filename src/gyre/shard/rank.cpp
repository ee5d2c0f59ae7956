#include "gyre/shard/rank.hpp"

#include "gyre/base/fail.hpp"

namespace gyre::shard {
namespace {

// `search` tries the candidates in a range of places, and returns the least that passes or else
// `none`, which is greater. In each round the ranks take neighbouring ranges, which come to half
// the expected work.
template <class Search>
uint64_t search_together(Rank& rank, uint32_t n_bits, uint64_t end, uint64_t none, Search search) {
  if (rank.n_ranks() == 1 || n_bits < rank.strategy().least_shared_grinding_bits) {
    return search(0, end);
  }
  // So many candidates take about as long as the round's launch and meeting.
  const uint32_t log_least_range = rank.ops().memory_kind() == Memory::kHost ? 12 : 17;
  const uint64_t size = uint64_t{1} << std::max(log_least_range + rank.log_ranks() + 1, n_bits) >>
                        (rank.log_ranks() + 1);
  uint64_t least = none;
  for (uint64_t round = 0; least == none && round < end; round += size * rank.n_ranks()) {
    rank.check_stop();
    const uint64_t first = std::min(end, round + size * rank.index());
    const uint64_t own = search(first, std::min(end, first + size));
    least = std::ranges::min(rank.gather_numbers({own}));
  }
  return least;
}

}  // namespace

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
  const Cut cut{0, log_ranks_, strategy_.is_lean() ? strategy_.log_passes : 0};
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

void Rank::exchange(std::span<const Group::Send> sends, std::span<const Group::Receive> receives,
                    const Group::Overlap& overlap) {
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
  const auto meanwhile = [&] {
    if (!own.empty()) ops_.copy(own);
    overlap.meanwhile();
  };
  group_.exchange(outgoing, incoming, {meanwhile, overlap.has_begun});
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

size_t Rank::slice_words() const {
  return ops_.memory_kind() == Memory::kHost ? size_t{1} << strategy_.log_slice_words : SIZE_MAX;
}

// However wide the table is, a slice keeps 2^20 rows by default, which every core can share in.
uint32_t Rank::log_slices(size_t n_columns, uint32_t log_rows) const {
  constexpr size_t kMostColumns = 128;
  return floor_log2(
      std::max<size_t>(1, (std::min(n_columns, kMostColumns) << log_rows) / slice_words()));
}

std::vector<StreamSpan> Rank::finish_stages() {
  stopwatch_->mark();
  const std::vector<StreamSpan> uploads = stopwatch_->take_uploads();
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

uint64_t grind(Rank& rank, const GrindJob& job) {
  return search_together(rank, job.n_bits, job.end_index, GrindJob::kNoNonce,
                         [&](uint64_t first, uint64_t end) {
                           GrindJob own = job;
                           own.first_index = first;
                           own.end_index = end;
                           return rank.ops().grind(own);
                         });
}

uint32_t find_witness(Rank& rank, const WitnessJob& job) {
  const uint64_t witness = search_together(
      rank, job.n_bits, job.end, BabyBear::kModulus, [&](uint64_t first, uint64_t end) {
        return rank.ops().find_witness({job.state, job.position, job.n_bits,
                                        static_cast<uint32_t>(first), static_cast<uint32_t>(end)});
      });
  if (witness == BabyBear::kModulus) fail_input("no field element grinds {} bits", job.n_bits);
  return static_cast<uint32_t>(witness);
}

}  // namespace gyre::shard
