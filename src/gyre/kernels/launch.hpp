#pragma once

// What the host needs to know to launch a kernel. A comment such as "a thread for each row" beside
// a kernel's arguments gives the size of the grid that it expects.

#include "gyre/math/portable.hpp"

namespace gyre::kernels {

// Describes a kernel to both the host and the kernel's definition. A kernel takes one plain struct,
// and its grid has one dimension.
template <class ArgsType>
struct Kernel {
  using Args = ArgsType;

  const char* name;  // gyre_FILE_..., for a kernel defined in FILE.cu.
  uint32_t n_threads = 256;
  uint32_t shared_bytes = 0;
  uint32_t min_blocks = 1;  // How many must fit a multiprocessor, which caps their registers.
};

// Many small jobs share a launch, and each takes a run of its tasks. A task finds its job by binary
// search.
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
