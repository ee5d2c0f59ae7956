#pragma once

// Ranks, a batch's workers and lanes, and MPI processes work side by side on one host. The thread
// that drives one of them has a share of the host's cores and memory. Any other thread has them
// all.
//
// OpenMP ends the whole process, with exit code 1, when it cannot start a thread. So every parallel
// region takes its `num_threads` from `usable_threads`, which starts the threads beforehand.

#include <cstddef>
#include <cstdint>

#include "gyre/base/utility.hpp"

namespace gyre {

struct ResourceShare {
  uint32_t n_threads = 1;
  // A fixed bound, for shares that ask for their memory at different times.
  size_t most_bytes = SIZE_MAX;
  // Whatever memory is free is divided by these: the shares in this process, and the processes.
  uint32_t n_in_process = 1;
  uint32_t n_processes = 1;
  // Left free for what other threads are about to allocate.
  size_t reserved_bytes = 0;

  // One of so many equal parts, all in this process. Each has at least one thread.
  ResourceShare split(size_t n_parts) const;
};

// The calling thread's share. Outside any ScopedShare it has OpenMP's default of threads, within
// the cgroup's CPU quota unless OMP_NUM_THREADS is set.
ResourceShare current_share();

// Gives the calling thread a share for as long as it lives. OpenMP's own settings are left alone,
// since they belong to the program that links Gyre.
class ScopedShare : public Immovable {
 public:
  explicit ScopedShare(const ResourceShare& share) noexcept;
  ~ScopedShare();

 private:
  ResourceShare share_;
  const ResourceShare* outer_;
};

// The cores that this process may run on, or its cgroup's CPU quota if that is less.
uint32_t usable_cores();

// Whether OMP_NUM_THREADS is set, which overrides what Gyre would choose.
bool user_chose_threads();

// The threads of the caller's ResourceShare, itself included, or as many of them as the system
// allows. They are running when this returns. Within one share the number never grows, so it may
// size the scratch memory of a later region.
int usable_threads();

// Starts none for a loop that is too short to be worth them.
inline int usable_threads_if(bool is_worthwhile) { return is_worthwhile ? usable_threads() : 1; }

}  // namespace gyre
