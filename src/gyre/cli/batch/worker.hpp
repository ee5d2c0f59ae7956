#pragma once

#include <string>

#include "gyre/cli/batch/job.hpp"

namespace gyre::cli {

struct Done {
  bool is_skipped = false;  // Its proof was already there.
  std::string json;         // What `prove --json` says of the proof.
};

// Asks a worker for its health check in place of a job. A job's line is numbered from 1.
inline constexpr uint32_t kHealthCheckLine = 0;

// Takes a job from its line to its proof's file, somewhere else. Threads may share it.
class Worker {
 public:
  Worker() = default;
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  virtual ~Worker() = default;

  virtual Done run(const JobLine& line) = 0;
  // Throws unless it can prove a small job that is known to be good.
  void check_health() { run({kHealthCheckLine}); }
};

}  // namespace gyre::cli
