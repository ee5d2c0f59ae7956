#include "gyre/hal/memory.hpp"

#include <algorithm>
#include <vector>

#include "gyre/base/fail.hpp"
#include "gyre/base/job_ranges.hpp"
#include "gyre/base/threads.hpp"

namespace gyre {
namespace {

constexpr size_t kWordsInTask = size_t{1} << 15;

// Words of a copy, counted as if its regions had no gaps.
using Task = JobRange<RegionCopy>;

void run(const Task& task) {
  const auto& [from, to] = *task.job;
  size_t position = task.begin % from.length;
  size_t i = task.begin / from.length % from.counts[0];
  size_t j = task.begin / from.length / from.counts[0];
  for (size_t left = task.end - task.begin; left > 0; position = 0) {
    const size_t count = std::min(from.length - position, left);
    if (count == 1) {
      to.run(i, j)[position] = from.run(i, j)[position];
    } else {
      std::copy_n(from.run(i, j) + position, count, to.run(i, j) + position);
    }
    left -= count;
    if (++i == from.counts[0]) {
      i = 0;
      ++j;
    }
  }
}

}  // namespace

void* MemoryPool::allocate(size_t bytes) {
  if (bytes > budget_bytes_ - stats_.live_bytes) {
    fail(ErrorCode::kOutOfMemory, "out of memory: wanted {} bytes, with {} free of the {} allowed",
         bytes, budget_bytes_ - stats_.live_bytes, budget_bytes_);
  }
  void* memory = take(bytes);
  stats_.live_bytes += bytes;
  stats_.peak_bytes = std::max(stats_.peak_bytes, stats_.live_bytes);
  ++stats_.n_allocations;
  return memory;
}

void MemoryPool::release(void* memory, size_t bytes) noexcept {
  give_back(memory, bytes);
  stats_.live_bytes -= bytes;
}

void copy_on_host(std::span<const RegionCopy> copies) {
  const std::vector<Task> tasks =
      ranges_of(copies, kWordsInTask, [](const RegionCopy& copy) { return copy.from.n_words(); });
  size_t n_words = 0;
  for (const RegionCopy& copy : copies) n_words += copy.from.n_words();
#pragma omp parallel for schedule(dynamic) num_threads(usable_threads_if(n_words > kWordsInTask))
  for (const Task& task : tasks) run(task);
}

}  // namespace gyre
