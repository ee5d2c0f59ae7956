#include "gyre/cpu/threads.hpp"

#include <omp.h>

#include <algorithm>

namespace gyre::cpu {

size_t n_workers() { return static_cast<size_t>(omp_get_max_threads()); }

void parallel_for(size_t n_tasks, const std::function<void(size_t task, size_t worker)>& body) {
  if (n_tasks == 1) return body(0, 0);
#pragma omp parallel for schedule(monotonic : dynamic)
  for (size_t task = 0; task < n_tasks; ++task) {
    body(task, static_cast<size_t>(omp_get_thread_num()));
  }
}

void parallel_ranges(size_t size, size_t grain,
                     const std::function<void(size_t begin, size_t end)>& body) {
  grain = std::min(grain, size);
  parallel_for(size / grain,
               [&](size_t task, size_t /*worker*/) { body(task * grain, (task + 1) * grain); });
}

}  // namespace gyre::cpu
