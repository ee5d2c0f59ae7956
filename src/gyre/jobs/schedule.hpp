#pragma once

namespace gyre {

// How a batch's jobs are shared among its workers. Each passes over a worker that has too little
// memory for the job. All but the first choose a job's worker in advance.
enum class Schedule {
  kDynamic,     // A worker with room takes the next job.
  kRoundRobin,  // Each worker in turn.
  kWeighted,    // Shares in proportion to speed.
  kMemory,      // Shares in proportion to free memory.
};

}  // namespace gyre
