#pragma once

#include <vector>

#include "gyre/kernels/jobs.hpp"

namespace gyre::gpu {

inline size_t divide_up(size_t count, size_t divisor) { return (count + divisor - 1) / divisor; }

// Numbers the tasks of one launch's jobs.
template <class Job>
class JobBuilder {
 public:
  void add(const Job& job, size_t n_tasks) {
    if (n_tasks != 0) jobs_.push_back({job, n_tasks_});
    n_tasks_ += n_tasks;
  }

  const std::vector<kernels::Listed<Job>>& jobs() const { return jobs_; }
  size_t n_tasks() const { return n_tasks_; }

  // Given their copy on the device.
  kernels::JobList<Job> list(const kernels::Listed<Job>* copy) const {
    return {copy, jobs_.size()};
  }

 private:
  std::vector<kernels::Listed<Job>> jobs_;
  size_t n_tasks_ = 0;
};

}  // namespace gyre::gpu
