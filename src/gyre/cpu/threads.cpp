#include "gyre/cpu/threads.hpp"

#include <omp.h>

#include <algorithm>

#include "gyre/base/threads.hpp"

namespace gyre::cpu {

size_t n_workers() { return static_cast<size_t>(usable_threads()); }

void parallel_for(size_t n_tasks, const std::function<void(size_t task, size_t worker)>& body) {
  if (n_tasks == 0) return;
  if (n_tasks == 1) return body(0, 0);
#pragma omp parallel for schedule(monotonic : dynamic) num_threads(usable_threads())
  for (size_t task = 0; task < n_tasks; ++task) {
    body(task, static_cast<size_t>(omp_get_thread_num()));
  }
}

void parallel_ranges(size_t size, size_t grain,
                     const std::function<void(size_t begin, size_t end)>& body) {
  parallel_for((size + grain - 1) / grain, [&](size_t task, size_t /*worker*/) {
    body(task * grain, std::min(size, (task + 1) * grain));
  });
}

}  // namespace gyre::cpu
