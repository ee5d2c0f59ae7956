// What a WebAssembly instance has in place of a Linux host: one thread, one heap and no libzip.
// This is linked instead of base/threads.cpp, cpu/host_pool.cpp and io/npz.cpp.

#include <cstdlib>

#include "gyre/base/fail.hpp"
#include "gyre/base/threads.hpp"
#include "gyre/cpu/host_pool.hpp"
#include "gyre/io/table_formats.hpp"
#include "gyre/web/platform/omp.h"

int omp_get_thread_num() { return 0; }

namespace gyre {

int usable_threads() { return 1; }

namespace cpu {

// Emscripten cannot unmap a part of a mapping, and has no huge pages, so blocks come from the heap.
HostPool::HostPool(size_t budget_bytes) : MemoryPool(budget_bytes), limit_bytes_(budget_bytes) {}
HostPool::~HostPool() = default;
void HostPool::trim() {}

void* HostPool::take(size_t bytes) {
  constexpr size_t kAlignment = 128;
  void* memory = std::aligned_alloc(kAlignment, divide_up(bytes, kAlignment) * kAlignment);
  if (memory == nullptr) {
    fail(ErrorCode::kOutOfMemory,
         "verifying needs a key (from `gyre key`): the fixed columns do not fit in the memory of "
         "WebAssembly");
  }
  return memory;
}

void HostPool::give_back(void* memory, size_t /*bytes*/) noexcept { std::free(memory); }

// Only the spilled tier takes from this pool, and a verifier stays in the resident one.
FilePool::FilePool() : MemoryPool(0) {}
void FilePool::page_out() {}
void FilePool::give_back(void* /*memory*/, size_t /*bytes*/) noexcept {}

void* FilePool::take(size_t /*bytes*/) {
  fail(ErrorCode::kOutOfMemory, "WebAssembly has no disk to spill to");
}

}  // namespace cpu

io::HostTable io::parse_npz(std::string_view /*bytes*/, std::string_view origin,
                            const TableSchema& /*schema*/) {
  fail_input(
      "verifying needs a key (from `gyre key`): {} is a .npz file, which only the program reads",
      origin);
}

}  // namespace gyre
