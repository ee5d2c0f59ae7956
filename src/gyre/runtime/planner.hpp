#pragma once

// The planner chooses how every proof, and every part of one, uses memory. It learns what the work
// needs from a *dry run*: the prover itself runs on a *stand-in* for the first rank, which takes
// memory and computes nothing. So a plan depends on shapes alone, and cannot drift from the prover.

#include <functional>
#include <vector>

#include "gyre/runtime/proof_shape.hpp"
#include "gyre/runtime/ranks.hpp"

namespace gyre::runtime {

// Does on a stand-in's ranks what the work would, without reading a trace or judging a result. It
// may read commitments that are on the true device already, which then count only once.
using Script = std::function<void(const Device& stand_in, Ranks& ranks)>;

// Work to be planned.
struct Task {
  ProofShape shape;
  Script script;
  // If it is set, it frees what the script makes again. It is called if the fastest strategy does
  // not fit.
  std::function<void()> release;
  std::string_view advice;  // It ends the message if nothing fits.
  bool can_remake_tables = false;
};

// Has the ranks follow the fastest strategy that fits, and returns it. Otherwise it throws
// kOutOfMemory with what the leanest needs.
shard::Strategy plan(Ranks& ranks, const Task& task);
// Whether the work fits under that strategy.
bool fits(Ranks& ranks, const Task& task, const shard::Strategy& strategy);

// For work that takes less than what `make_plan` plans, and so is worth trying even if that does
// not fit. The ranks then follow the leanest strategy.
void plan_or_take_leanest(Ranks& ranks, const std::function<void()>& make_plan);

// What the fastest strategy takes on each rank. If a quick bound on that is at most `enough_bytes`,
// it returns the bound and spares the dry run.
size_t peak_bytes(DeviceState& device, const Task& task, size_t enough_bytes = 0);

// Those that the device's options allow, from the fastest to the leanest.
std::vector<shard::Strategy> strategies_of(const DeviceState& device,
                                           bool can_remake_tables = false);

// The memory that every rank can still take.
size_t room_of(Ranks& ranks);
// What every rank can spill, while it takes `working_bytes` of that memory.
size_t spill_room_of(Ranks& ranks, size_t working_bytes);

struct DryRun {
  std::shared_ptr<DeviceState> stand_in;
  ProveReport report;  // Its peak is never below a true run's.
};

// As the first of `n_ranks` ranks, with `ops` in place of the device's own.
DryRun dry_run(const DeviceState& device, std::unique_ptr<Ops> ops, uint32_t n_ranks,
               shard::Strategy strategy, const Script& script);

}  // namespace gyre::runtime
