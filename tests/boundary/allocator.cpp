#include "tests/boundary/allocator.hpp"

#include <cstdlib>
#include <new>
#include <utility>

thread_local gyre::test::AllocationFault gyre::test::allocation_fault;
std::atomic<size_t> gyre::test::allocated_bytes;

void* operator new(size_t size) {
  gyre::test::AllocationFault& fault = gyre::test::allocation_fault;
  if (fault.raise != nullptr && fault.n_spared-- == 0) std::exchange(fault.raise, nullptr)();
  gyre::test::allocated_bytes += size;
  void* memory = std::malloc(size);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

// A sanitizer's own would not call the one above, and its memory must not reach `free`.
void* operator new(size_t size, const std::nothrow_t& /*tag*/) noexcept {
  try {
    return ::operator new(size);
  } catch (...) {
    return nullptr;
  }
}

void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t /*size*/) noexcept { std::free(memory); }
