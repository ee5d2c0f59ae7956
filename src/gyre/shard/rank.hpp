#pragma once

// This folder stands between the provers and the devices. A prover is written for whole tables, and
// only the code here knows how many devices share them, and whether they fit in memory. fri/ has
// what only Circle STARKs need, and sumcheck/ what only SWIRL does.
//
//   rank      One device's part in a proof. The number of ranks is a power of two.
//   tier      Whether tall tables stay on the device, are recomputed when they are read, or are
//             spilled. The last two are the *lean* tiers.
//   strategy  A tier, and the sizes of the pieces that work is cut into: see strategy.hpp.
//   table     Columns of one height, which the ranks hold together: see table.hpp.
//   block     One of 2^k equal runs of a table's rows.
//   page      A run of rows that one rank holds. Pages are dealt to the ranks in rotation.
//   cut       How a table's blocks fall to the ranks: see cut.hpp. A table that is *whole* is not
//             cut at all, and every rank has a copy of it.
//   turn      One step of work on a table, in which every rank takes one of its blocks.
//
// All ranks call each function together, with the same arguments but for their own rows.

#include <algorithm>
#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "gyre/base/error.hpp"
#include "gyre/base/stage.hpp"
#include "gyre/base/timer.hpp"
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

// Every rank runs the same prover, with its own copy of the transcript. No rank takes more memory
// than the first, so a dry run of the first speaks for all.
class Rank {
 public:
  Rank(Ops& ops, Group& group, Watcher watcher = {}, const Strategy& strategy = {});

  Ops& ops() const { return ops_; }
  uint32_t index() const { return index_; }
  uint32_t n_ranks() const { return 1U << log_ranks_; }
  uint32_t log_ranks() const { return log_ranks_; }

  const Strategy& strategy() const { return strategy_; }
  void follow(const Strategy& strategy);

  // The cut of a new table, in one band. The table stays whole if its blocks would have fewer than
  // 2^log_least rows, or than the strategy's least.
  Cut cut_for(uint32_t log_rows, uint32_t log_least = 0) const;
  // Whether an extension with this cut is computed whenever it is read, and never kept.
  bool recomputes(Cut cut) const {
    return !cut.is_whole() && strategy_.tier == MemoryTier::kRecomputed;
  }
  // For memory that grows with a tall table. In the spilled tier it is the spill pool.
  MemoryPool& tall_pool() const;
  // `tall_pool` for a long vector, and the device's own pool for a short one.
  MemoryPool& pool_for(size_t n_elements) const;

  // These two are as Group's, but a rank may send to itself.
  void exchange(std::span<const Group::Send> sends, std::span<const Group::Receive> receives,
                const Group::Overlap& overlap = {});
  std::vector<uint32_t> all_gather(std::span<const uint32_t> words);
  // Every rank's numbers, one rank after another.
  std::vector<uint64_t> gather_numbers(const std::vector<uint64_t>& own);

  // Replaces each element of an extension field by its sum over the ranks.
  template <class Element>
  void add_up(std::span<Element> elements) {
    if (log_ranks_ == 0 || elements.empty()) return;
    const std::vector<uint32_t> shares = all_gather(words_of(elements));
    using Base = std::remove_reference_t<decltype(elements[0][0])>;
    std::ranges::fill(elements, Element{});
    for (const uint32_t* share = shares.data(); share != shares.data() + shares.size();) {
      for (Element& element : elements) {
        element =
            element + Element{{Base{share[0]}, Base{share[1]}, Base{share[2]}, Base{share[3]}}};
        share += 4;
      }
    }
  }

  void begin_stage(Stage stage);
  // Throws kCancelled once a stop is requested. It is called for each batch of columns, each turn
  // and each round of a sumcheck.
  void check_stop() const;
  // The CPU's operations cannot be interrupted, so a huge one is cut into *slices* of about this
  // many words. A GPU only queues its work, so slices would not let it stop any sooner.
  size_t slice_words() const;

  // Calls `work(first, count)` for each batch of `n_items`, until a stop is requested.
  template <class Work>
  void for_each_batch(size_t n_items, size_t batch, Work work) const {
    for (size_t first = 0; first < n_items; first += batch) {
      check_stop();
      work(first, std::min(batch, n_items - first));
    }
  }

  // Calls `work(block)` for each slice of some columns' rows, until a stop is requested. There are
  // at least 2^log_least slices.
  template <class Work>
  void for_each_slice(size_t n_columns, uint32_t log_rows, Work work,
                      uint32_t log_least = 0) const {
    const uint32_t log_count = std::max(log_least, log_slices(n_columns, log_rows));
    for (Block slice{log_count}; slice.index >> log_count == 0; ++slice.index) {
      check_stop();
      work(slice);
    }
  }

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
  uint32_t log_slices(size_t n_columns, uint32_t log_rows) const;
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

// Proofs of work. The ranks share the search, and all get the least answer.
uint64_t grind(Rank& rank, const GrindJob& job);
uint32_t find_witness(Rank& rank, const WitnessJob& job);

}  // namespace gyre::shard
