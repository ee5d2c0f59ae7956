#pragma once

// The inside of a Device, and how one thread drives all of its ranks.

#include <deque>
#include <optional>
#include <type_traits>
#include <vector>

#include "gyre/api/prover.hpp"
#include "gyre/base/utility.hpp"
#include "gyre/runtime/devices/team.hpp"
#include "gyre/runtime/proof_shape.hpp"
#include "gyre/shard/rank.hpp"

namespace gyre {
namespace runtime {

// What a dry run found that a rank takes.
struct MemoryNeed {
  size_t peak_bytes = 0;
  size_t spilled_bytes = 0;
};

}  // namespace runtime

namespace detail {

struct GraphPrograms;

struct DeviceState {
  runtime::Team team;
  DeviceOptions options;
  std::vector<std::string> notes = team.members().front().device.notes;
  // What the planner starts from. Tests shrink its sizes.
  shard::Strategy strategy;
  uint32_t n_processes_sharing = 1;  // Those of the group whose ranks are on this one's hardware.
  // For callers' own components. It is made on first use, and must go before the team.
  std::shared_ptr<GraphPrograms> graph_programs;
  // The latest dry runs, by shape, strategy and number of threads.
  Lru<std::tuple<runtime::ProofShape, shard::Strategy, uint32_t>, runtime::MemoryNeed> needs{256};

  explicit DeviceState(std::vector<runtime::OpenedDevice> devices, const DeviceOptions& given = {});
  explicit DeviceState(runtime::OpenedDevice device, const DeviceOptions& given = {});
  // One rank of a group whose others are in other processes, or stand-ins.
  explicit DeviceState(runtime::Team::Member only, const DeviceOptions& given = {});

  // The first rank's, in this process.
  Ops& ops() const { return *team.members().front().device.ops; }
  // Its hardware, as a group of one.
  shard::Rank rank();
  std::string name() const;
  // How many ranks share that one's hardware.
  uint32_t n_ranks_on(const Ops& ops) const;

 private:
  std::unique_ptr<Group> solo_;
};

}  // namespace detail

namespace runtime {

using detail::DeviceState;

// One for each rank of this process.
template <class T>
class PerRank {
 public:
  PerRank() = default;
  explicit PerRank(std::vector<T> items) : items_(std::move(items)) {}

  bool empty() const { return items_.empty(); }
  T& operator[](const shard::Rank& rank) { return items_[rank.index() % items_.size()]; }
  const T& operator[](const shard::Rank& rank) const {
    return items_[rank.index() % items_.size()];
  }
  // For what they all agree on.
  T& front() { return items_.front(); }
  const T& front() const { return items_.front(); }

 private:
  std::vector<T> items_;
};

// A device's ranks for the length of one proof, or of one call.
class Ranks {
 public:
  // Only the first rank heeds the watcher, on the caller's thread. They follow the device's
  // strategy until a plan gives them another.
  explicit Ranks(DeviceState& device, shard::Watcher watcher = {});

  DeviceState& device() const { return device_; }
  const shard::Strategy& strategy() const { return ranks_.front().strategy(); }
  void follow(const shard::Strategy& strategy);
  void begin_stage(Stage stage);

  // These run `work(rank)` on every rank at once. `map` keeps every result, and `run` the first.
  template <class Work>
  auto map(Work work) {
    using Result = std::invoke_result_t<Work, shard::Rank&>;
    std::vector<std::optional<Result>> slots(ranks_.size());
    for_each([&](shard::Rank& rank) { slots[rank.index() % slots.size()].emplace(work(rank)); });
    std::vector<Result> results;
    results.reserve(slots.size());
    for (std::optional<Result>& slot : slots) {
      if (slot) results.push_back(std::move(*slot));  // All are, or one has thrown.
    }
    return PerRank<Result>(std::move(results));
  }

  template <class Work>
  auto run(Work work) {
    if constexpr (std::is_void_v<std::invoke_result_t<Work, shard::Rank&>>) {
      for_each(work);
    } else {
      return std::move(map(work).front());
    }
  }

  // Runs `work()` on this thread alone, unless a stop is requested already. An error gains the
  // names of the stage and the device.
  template <class Work>
  auto guarded(Work work) {
    return ranks_.front().guarded([&] {
      ranks_.front().check_stop();
      return work();
    });
  }

  // Waits for the devices.
  void finish();
  // The same, and tells of their use since they were made.
  ProveReport report();

 private:
  void for_each(const std::function<void(shard::Rank&)>& work);

  DeviceState& device_;
  std::deque<shard::Rank> ranks_;
  size_t n_interpreted_before_;
};

// Calls `work(ranks)`, with the options' `on_stage` and `stop_token` heeded.
template <class Work>
auto run_watched(const Device& device, const ProveOptions& options, Work work) {
  // By reference, since a copy of a callback would have a copy of its state.
  shard::Watcher watcher{.stop_token = options.stop_token};
  if (options.on_stage) watcher.on_stage = std::cref(options.on_stage);
  Ranks ranks(state_of(device), std::move(watcher));
  return ranks.guarded([&] { return work(ranks); });
}

}  // namespace runtime
}  // namespace gyre
