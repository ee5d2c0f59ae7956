#pragma once

// A batch over the processes that mpirun or srun has started. The first has the jobs, the schedule
// and the results, and each lends it the workers of its own devices.

#include <functional>

#include "gyre/jobs/roster.hpp"
#include "gyre/runtime/processes.hpp"
#include "gyre/cli/batch/worker.hpp"

namespace gyre::cli {

using Roster = detail::Roster<Worker>;

// Every process calls it, and `start` gives its own workers. One that has none is left out, unless
// `needs_all`. The first process calls `lead` with the workers of all, and returns what that does.
bool share_batch(comm::Processes& processes, bool needs_all, const std::function<Roster()>& start,
                 const std::function<bool(const Roster&)>& lead);

}  // namespace gyre::cli
