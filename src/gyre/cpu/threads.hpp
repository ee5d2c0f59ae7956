#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "gyre/math/quartic.hpp"

namespace gyre::cpu {

// The threads that the caller may use: see base/threads.hpp.
size_t n_workers();

// Starts tasks in ascending order. `worker` is below n_workers(), for indexing scratch memory.
// A task must not throw.
void parallel_for(size_t n_tasks, const std::function<void(size_t task, size_t worker)>& body);

// Cuts [0, size) into ranges of `grain`. The last may be shorter.
void parallel_ranges(size_t size, size_t grain,
                     const std::function<void(size_t begin, size_t end)>& body);

// Each task adds to its worker's copy of `n_sums` sums. Returns their totals.
std::vector<Quartic> parallel_sums(
    size_t n_tasks, size_t n_sums,
    const std::function<void(size_t task, size_t worker, Quartic* sums)>& body);

}  // namespace gyre::cpu
