#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "gyre/base/error.hpp"
#include "gyre/base/profiler_range.hpp"
#include "gyre/base/stage.hpp"
#include "gyre/hal/group.hpp"
#include "gyre/hal/ops.hpp"
#include "gyre/shard/cut.hpp"
#include "gyre/shard/strategy.hpp"

namespace gyre::shard {

// What a caller wants to know of a rank's work, and how it stops it.
struct Watcher {
  std::function<void(std::string_view stage)> on_stage;
  std::stop_token stop_token;
};

// One participant in a proof. Every rank runs the same prover, with its own copy of the transcript.
// Protocols reach the device only through this folder's functions, which alone know how many ranks
// there are and which rows each holds. No rank takes more memory than the first.
class Rank {
 public:
  Rank(Ops& ops, Group& group, Watcher watcher = {}, const Strategy& strategy = {});

  Ops& ops() const { return ops_; }
  uint32_t index() const { return index_; }
  uint32_t n_ranks() const { return 1U << log_ranks_; }
  uint32_t log_ranks() const { return log_ranks_; }

  const Strategy& strategy() const { return strategy_; }
  void follow(const Strategy& strategy);

  // In one band, with blocks of at least 2^log_least rows, or else whole.
  Cut cut_for(uint32_t log_rows, uint32_t log_least = 0) const;
  // For memory that grows with a tall table. The second is for a vector of any size.
  MemoryPool& tall_pool() const;
  MemoryPool& pool_for(size_t n_elements) const;

  // As Group's, but a rank may send to itself.
  void exchange(std::span<const Group::Send> sends, std::span<const Group::Receive> receives);
  std::vector<uint32_t> all_gather(std::span<const uint32_t> words);
  // Every rank's numbers, one rank after another.
  std::vector<uint64_t> gather_numbers(const std::vector<uint64_t>& own);

  // Replaces each element of an extension field by its sum over the ranks.
  template <class Element>
  void add_up(std::span<Element> elements) {
    if (log_ranks_ == 0 || elements.empty()) return;
    const std::vector<uint32_t> shares = all_gather(words_of(elements));
    for (Element& element : elements) element = {};
    for (size_t i = 0; i < shares.size(); ++i) {
      auto& coordinate = elements[i / 4 % elements.size()][i % 4];
      coordinate = coordinate + std::remove_reference_t<decltype(coordinate)>{shares[i]};
    }
  }

  void begin_stage(Stage stage);
  // Throws kCancelled once a stop is requested. A long stage calls it between batches of columns.
  void check_stop() const;
  // For each stage so far, what this rank sent to the others.
  const std::vector<uint64_t>& sent_bytes() const { return sent_bytes_; }
  // Waits for the device. Returns the stages as they came, and then the uploads.
  std::vector<StreamSpan> finish_stages();

  // Runs `work`. An error gains the names of the stage and the device.
  template <class Work>
  auto guarded(Work work) {
    ops_.limit_scratch(strategy_.scratch_bytes);
    try {
      return work();
    } catch (const Error& error) {
      if (!error.device().empty()) throw;  // Another rank's.
      throw error.at(stages_.empty() ? "" : std::string(stage_name(stages_.back())), ops_.name());
    }
  }

 private:
  void count_sent(size_t n_words);

  Ops& ops_;
  Group& group_;
  uint32_t index_;
  uint32_t log_ranks_;
  Strategy strategy_;
  Watcher watcher_;
  std::vector<Stage> stages_;
  std::vector<uint64_t> sent_bytes_;
  std::unique_ptr<Stopwatch> stopwatch_;
  std::unique_ptr<ProfilerRange> range_;
};

}  // namespace gyre::shard
