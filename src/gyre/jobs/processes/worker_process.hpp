#pragma once

// This folder puts the workers of a FileBatch in other processes: children of this one, and those
// that a launcher has started on other hosts (hosts.cpp).

#include "gyre/comm/processes.hpp"
#include "gyre/jobs/files/executor.hpp"

namespace gyre::jobs {

struct ProcessOptions {
  // The words that make this program call `serve_worker`. The socket's number follows them.
  std::vector<std::string> command;
  WorkerOptions workers;
  JobDemands demands;
  // A process is ended if it takes this long to start, or over one attempt.
  std::optional<uint32_t> timeout_seconds;
  Log log;
};

// Gives each worker a child process, since only a new process recovers from a sticky CUDA error.
// A child is started again after such an error, after a timeout, and after it dies.
FileWorkers start_worker_processes(std::string_view choice, const ProcessOptions& options,
                                   HostShare share);

// The child's side. It returns when the batch is done with it.
void serve_worker(JobKind& kind, int control_socket);

// A batch over the processes that mpirun or srun has started. The first process has the jobs, the
// schedule and the results, and every process lends it the workers of its own devices.
//
// Every process calls this, and starts its own workers. One that can start none is left out, unless
// `choice` names GPUs. The first process then calls `lead` with the workers of all.
void share_workers(comm::Processes& processes, std::string_view choice,
                   const ProcessOptions& options,
                   const std::function<void(const FileWorkers&)>& lead);

}  // namespace gyre::jobs
