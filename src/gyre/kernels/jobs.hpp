#pragma once

// Many small jobs share a launch: each takes a run of its blocks or warps, called tasks.

#include "gyre/math/portable.hpp"

namespace gyre::kernels {

template <class Job>
struct Listed {
  Job job;
  size_t first_task;
};

template <class Job>
struct JobList {
  const Listed<Job>* jobs;
  size_t n_jobs;

  GYRE_HD const Listed<Job>& find(size_t task) const {
    size_t first = 0;
    for (size_t count = n_jobs; count > 1; count -= count / 2) {
      if (jobs[first + count / 2].first_task <= task) first += count / 2;
    }
    return jobs[first];
  }
};

}  // namespace gyre::kernels
