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
template <class Element = Quartic>
std::vector<Element> parallel_sums(
    size_t n_tasks, size_t n_sums,
    const std::type_identity_t<std::function<void(size_t task, size_t worker, Element* sums)>>&
        body) {
  const size_t stride = n_sums + 8;  // Keeps the workers out of each other's cache lines.
  const size_t n_copies = n_tasks <= 1 ? 1 : n_workers();
  std::vector<Element> sums(n_copies * stride);
  parallel_for(n_tasks, [&](size_t task, size_t worker) {
    body(task, worker, sums.data() + worker * stride);
  });
  for (size_t copy = 1; copy < n_copies; ++copy) {
    for (size_t i = 0; i < n_sums; ++i) sums[i] = sums[i] + sums[copy * stride + i];
  }
  sums.resize(n_sums);
  return sums;
}

}  // namespace gyre::cpu
