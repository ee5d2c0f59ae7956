#pragma once

#include <atomic>
#include <cstddef>

namespace gyre::test {

// Once `n_spared` more of this thread's `new`s have passed, the next calls `raise`, and clears it.
struct AllocationFault {
  void (*raise)() = nullptr;
  size_t n_spared = 0;
};

extern thread_local AllocationFault allocation_fault;

// What every thread has asked of `new`, whether or not it was freed since.
extern std::atomic<size_t> allocated_bytes;

}  // namespace gyre::test
