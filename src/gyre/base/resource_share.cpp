#include "gyre/base/resource_share.hpp"

#include <omp.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "gyre/base/cgroup.hpp"

namespace gyre {
namespace {

thread_local const ResourceShare* innermost_share = nullptr;

uint32_t cpu_quota() {
  static const uint32_t kQuota = cgroup_cpu_quota().value_or(UINT32_MAX);
  return kQuota;
}

}  // namespace

ResourceShare ResourceShare::split(size_t n_parts) const {
  const auto count = static_cast<uint32_t>(n_parts);
  return {std::max(n_threads / count, 1U), most_bytes / count, n_in_process * count, n_processes,
          reserved_bytes / count};
}

ResourceShare current_share() {
  if (innermost_share != nullptr) return *innermost_share;
  // OpenMP counts the cores that the process may run on, and knows nothing of quotas.
  static const uint32_t kMostThreads = user_chose_threads() ? UINT32_MAX : cpu_quota();
  return {std::min(static_cast<uint32_t>(omp_get_max_threads()), kMostThreads)};
}

ScopedShare::ScopedShare(const ResourceShare& share) noexcept
    : share_(share), outer_(std::exchange(innermost_share, &share_)) {}

ScopedShare::~ScopedShare() { innermost_share = outer_; }

uint32_t usable_cores() {
  return std::min(static_cast<uint32_t>(omp_get_num_procs()), cpu_quota());
}

bool user_chose_threads() {
  const char* count = std::getenv("OMP_NUM_THREADS");
  return count != nullptr && *count != 0;
}

}  // namespace gyre
