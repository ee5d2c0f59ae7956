#pragma once

#include <cstddef>
#include <exception>

#include "gyre/base/threads.hpp"

namespace gyre {

// Calls `task(index)` on all cores, for tasks that may throw.
template <class Task>
void in_parallel(size_t n_tasks, Task task) {
  std::exception_ptr failure;
#pragma omp parallel for num_threads(usable_threads_if(n_tasks > 1))
  for (size_t i = 0; i < n_tasks; ++i) {
    try {
      task(i);
    } catch (...) {
#pragma omp critical
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace gyre
