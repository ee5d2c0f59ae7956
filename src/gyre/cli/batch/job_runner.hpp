#pragma once

#include <functional>
#include <mutex>

#include "gyre/jobs/worker.hpp"
#include "gyre/cli/batch/worker.hpp"

namespace gyre::cli {

// What a worker process does with each job. Threads may share it.
class JobRunner {
 public:
  JobRunner(const Arguments& batch, detail::BatchWorker& worker) : batch_(batch), worker_(worker) {}

  Done run(const JobLine& line, const std::function<void(std::string_view stage)>& on_stage);

 private:
  struct Inputs;

  static constexpr size_t kKeptAirs = 16;

  Inputs read_inputs(const JobLine& line);

  const Arguments& batch_;
  detail::BatchWorker& worker_;
  std::mutex mutex_;
  // Files may change between jobs, so each job reads its AIR. It then takes an earlier one of the
  // same path and checksum, since the worker keeps its keys by Air.
  Lru<std::pair<std::string, std::string>, Air> airs_{kKeptAirs};
};

}  // namespace gyre::cli
