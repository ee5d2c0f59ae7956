#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "gyre/base/error.hpp"
#include "gyre/base/stage_time.hpp"
#include "gyre/hal/group.hpp"
#include "gyre/hal/ops.hpp"

namespace gyre::shard {

// One participant in a proof. Every rank runs the same prover, with its own copy of the transcript.
// Protocols reach the device only through this folder's functions, which alone know how many ranks
// there are and which rows each holds.
class Rank {
 public:
  using StageObserver = std::function<void(std::string_view stage)>;

  Rank(Ops& ops, Group& group, StageObserver observer = {});

  Ops& ops() const { return ops_; }
  Group& group() const { return group_; }

  void begin_stage(std::string_view name);
  // In order of first appearance. Stages of one name are added up.
  std::vector<StageTime> finish_stages();

  // Runs `work`. An error aborts the group, and gains the names of the stage and the device.
  template <class Work>
  auto guarded(Work work) {
    try {
      return work();
    } catch (const Error& error) {
      group_.abort();
      throw Error(error.code(), error.what(), stages_.empty() ? "" : stages_.back(), ops_.name());
    }
  }

 private:
  Ops& ops_;
  Group& group_;
  StageObserver observer_;
  std::vector<std::string> stages_;
  std::unique_ptr<Stopwatch> stopwatch_;
};

}  // namespace gyre::shard
