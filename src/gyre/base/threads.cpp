#include "gyre/base/threads.hpp"

#include <omp.h>
#include <pthread.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <mutex>
#include <string_view>
#include <utility>
#include <vector>

#include "gyre/base/host_limits.hpp"

namespace gyre {
namespace {

thread_local const ResourceShare* innermost_share = nullptr;

uint32_t cpu_quota() {
  static const uint32_t kQuota = cgroup_cpu_quota().value_or(UINT32_MAX);
  return kQuota;
}

// The addresses that glibc reserves for a thread's own heap, when it first calls malloc.
constexpr size_t kThreadHeapBytes = size_t{64} << 20;

// OpenMP keeps a pool for each thread that starts regions, as large as its last parallel one.
thread_local size_t n_in_pool = 1;
// Set once the system has refused threads, so that it is not asked again at every loop.
thread_local size_t n_allowed = SIZE_MAX;

// OpenMP has no call that tells it. Its variables hold kibibytes, or a number and B, K, M or G.
size_t openmp_stack_bytes() {
  for (const char* name : {"OMP_STACKSIZE", "GOMP_STACKSIZE"}) {
    const char* text = std::getenv(name);
    if (text == nullptr) continue;
    char* unit = nullptr;
    const size_t number = std::strtoull(text, &unit, 10);
    while (*unit == ' ') ++unit;
    const size_t power =
        *unit == 0 ? 1 : std::string_view("BKMG").find(static_cast<char>(std::toupper(*unit)));
    if (number != 0 && power != std::string_view::npos) return number << 10 * power;
  }
  pthread_attr_t defaults;
  pthread_attr_init(&defaults);
  size_t bytes = 0;
  pthread_attr_getstacksize(&defaults, &bytes);
  pthread_attr_destroy(&defaults);
  return bytes;
}

// Starts up to `n_wanted` threads at once, ends them again, and returns how many there were.
// std::thread has no choice of stack, and would give each a heap.
size_t count_startable(size_t n_wanted, size_t stack_bytes) {
  std::vector<pthread_t> threads(n_wanted);
  std::mutex gate;
  const auto wait_at = [](void* mutex) -> void* {
    const std::scoped_lock pass(*static_cast<std::mutex*>(mutex));
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_bytes);
  size_t n_started = 0;
  {
    const std::scoped_lock closed(gate);
    while (n_started < n_wanted &&
           pthread_create(&threads[n_started], &attributes, wait_at, &gate) == 0) {
      ++n_started;
    }
  }
  pthread_attr_destroy(&attributes);
  for (size_t i = 0; i < n_started; ++i) pthread_join(threads[i], nullptr);
  return n_started;
}

// Takes at most half of the threads that the system would start, and a quarter of the memory that
// `ulimit` leaves. The rest is for the proof, for Gyre's other threads, and for other processes
// that start theirs between the trial and the region.
void grow_pool(size_t n_wanted) {
  static std::mutex one_at_a_time;
  const std::scoped_lock lock(one_at_a_time);
  const size_t stack_bytes = openmp_stack_bytes();
  const size_t bytes_each = std::max(stack_bytes, stack_bytes + kThreadHeapBytes);  // It may wrap.
  const size_t n_affordable = free_process_bytes() / 4 / bytes_each;
  n_in_pool += count_startable(2 * std::min(n_wanted - n_in_pool, n_affordable), stack_bytes) / 2;
  if (n_in_pool < n_wanted) n_allowed = n_in_pool;
#pragma omp parallel num_threads(static_cast<int>(n_in_pool))
  {
    // Each takes its heap now, before a planner measures what is left.
    void* volatile block = std::malloc(1);
    std::free(block);
  }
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

bool user_chose_threads() { return !environment_or("OMP_NUM_THREADS", "").empty(); }

int usable_threads() {
  // The caller's own region has the cores, and OpenMP would start new threads for every inner one.
  if (omp_in_parallel() != 0) return 1;
  const size_t n_wanted = std::min<size_t>(current_share().n_threads, n_allowed);
  if (n_wanted == 1) return 1;  // Such a region leaves the pool as it is.
  if (n_wanted > n_in_pool) grow_pool(n_wanted);
  n_in_pool = std::min(n_in_pool, n_wanted);
  return static_cast<int>(n_in_pool);
}

}  // namespace gyre
