#pragma once

#include <cstddef>
#include <functional>

namespace gyre::cpu {

// OpenMP's: all cores, unless OMP_NUM_THREADS says otherwise.
size_t n_workers();

// Starts tasks in ascending order. `worker` is below n_workers(), for indexing scratch memory.
// A task must not throw.
void parallel_for(size_t n_tasks, const std::function<void(size_t task, size_t worker)>& body);

// Cuts [0, size) into ranges of `grain`. Both are powers of two.
void parallel_ranges(size_t size, size_t grain,
                     const std::function<void(size_t begin, size_t end)>& body);

}  // namespace gyre::cpu
