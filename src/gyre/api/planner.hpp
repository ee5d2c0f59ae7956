#pragma once

// The planner learns what a job needs by rehearsing it: the prover itself runs, on a stand-in for
// the first rank that takes memory and computes nothing. So a plan depends on shapes alone, and
// cannot drift from the prover. This header is not public.

#include <functional>
#include <vector>

#include "gyre/api/protocols.hpp"

namespace gyre::detail {

// Those that the device's options allow, from the fastest to the leanest.
std::vector<shard::Strategy> strategies_of(const DeviceState& device);

// The memory that every rank can still take.
size_t room_of(DeviceState& device, Ranks& ranks);
// What every rank can spill, while it takes `working_bytes` of that memory.
size_t spill_room_of(Ranks& ranks, size_t working_bytes);

struct Rehearsal {
  std::shared_ptr<DeviceState> stand_in;
  ProveReport report;  // Its peak is never below a true run's.
};

// Does on the stand-in's ranks what a job would, without reading a trace or judging a result.
using Script = std::function<void(const Device& stand_in, Ranks& ranks)>;

// As the first of `n_ranks` ranks, with `ops` in place of the device's own.
Rehearsal rehearse(const DeviceState& device, std::unique_ptr<Ops> ops, uint32_t n_ranks,
                   shard::Strategy strategy, const Script& script);
Script script_of(const Job& job);

// The fastest that fits, or else throws kOutOfMemory with what the leanest needs. If the first does
// not fit, `make_room` may free what the script will make again.
shard::Strategy fastest_that_fits(DeviceState& device, Ranks& ranks, const Script& script,
                                  const std::function<void()>& make_room);

// Has the job's ranks follow that. The choice is remembered, and is quick where there is room to
// spare.
void choose_strategy(const Job& job);
// For work that is only a part of a proof: takes the leanest if the whole would not fit.
void choose_strategy_if_any_fits(const Job& job);

}  // namespace gyre::detail
