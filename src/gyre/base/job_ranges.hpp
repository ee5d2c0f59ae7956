#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

namespace gyre {

template <class Job>
struct JobRange {
  const Job* job;
  size_t begin;
  size_t end;
};

// Cuts each job's [0, size_of(job)) into ranges of `grain`, of which the last may be shorter. With
// one list for all, many short jobs keep the cores as busy as a long one.
template <class Job, class SizeOf>
std::vector<JobRange<Job>> ranges_of(std::span<const Job> jobs, size_t grain, SizeOf size_of) {
  std::vector<JobRange<Job>> ranges;
  for (const Job& job : jobs) {
    const size_t size = size_of(job);
    for (size_t begin = 0; begin < size; begin += grain) {
      ranges.push_back({&job, begin, std::min(size, begin + grain)});
    }
  }
  return ranges;
}

}  // namespace gyre
