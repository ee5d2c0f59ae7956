#pragma once

// A batch over the processes that mpirun or srun has started. The first process has the jobs, the
// schedule and the results, and every process lends it the workers of its own devices.

#include "gyre/comm/processes.hpp"
#include "gyre/jobs/processes/worker_process.hpp"

namespace gyre::jobs {

// Every process calls this, and starts its own workers. One that can start none is left out, unless
// `choice` names GPUs. The first process then calls `lead` with the workers of all.
void share_workers(comm::Processes& processes, std::string_view choice,
                   const ProcessOptions& options,
                   const std::function<void(const FileWorkers&)>& lead);

}  // namespace gyre::jobs
