#pragma once

// kernels/ has the GPU's device code. A .cu file defines kernels, and a header beside it gives the
// host their arguments and launch sizes: see launch.hpp. The same source is compiled by nvcc, by
// NVRTC as part of a generated kernel, and by the host compiler for the tests' simulator.
//
// This header is all that a kernel may use of CUDA. Under the host compiler the simulator supplies
// the few functions that are declared here.
//
// - A *tile* is the cells that one block of threads holds in registers or shared memory.
// - A *job* is one of several small pieces of work that share a launch, and a *task* is a block or
//   warp that works on it.

#include "gyre/math/portable.hpp"

namespace gyre::kernels {

#ifdef __CUDACC__

#define GYRE_DEVICE __device__ __forceinline__
#define GYRE_CALLED static __device__ __noinline__
// Instructions read it as an operand, where each constant of 64 bits would take two more.
#define GYRE_UNFOLDED_TABLE static __constant__
#define GYRE_ENTRY(name, Args, n_threads, min_blocks) \
  extern "C" __global__ __launch_bounds__(n_threads,  \
                                          min_blocks) void name(const __grid_constant__ Args args)

GYRE_DEVICE uint32_t thread_index() { return threadIdx.x; }
GYRE_DEVICE uint32_t block_index() { return blockIdx.x; }
GYRE_DEVICE uint32_t block_size() { return blockDim.x; }
GYRE_DEVICE uint32_t grid_size() { return gridDim.x; }
GYRE_DEVICE void sync_block() { __syncthreads(); }
GYRE_DEVICE void sync_warp() { __syncwarp(); }
GYRE_DEVICE uint32_t warp_sum(uint32_t term) { return __reduce_add_sync(~0U, term); }
// Between threads whose indices differ in just those bits. As in a sum, the whole warp takes part.
GYRE_DEVICE uint32_t swap_in_warp(uint32_t word, uint32_t bits) {
  return __shfl_xor_sync(~0U, word, bits);
}

GYRE_DEVICE uint32_t* shared_words() {
  extern __shared__ __align__(16) uint32_t dynamic_shared_memory[];
  return dynamic_shared_memory;
}

// Orders this thread's accesses to global memory, as every other block sees them.
GYRE_DEVICE void fence() { __threadfence(); }

// Both return what the word was. The second leaves 0.
GYRE_DEVICE uint64_t atomic_add(uint64_t* sum, uint64_t term) {
  return atomicAdd(reinterpret_cast<unsigned long long*>(sum), term);
}

GYRE_DEVICE uint64_t atomic_take(uint64_t* word) {
  return atomicExch(reinterpret_cast<unsigned long long*>(word), 0);
}

GYRE_DEVICE void atomic_min(uint64_t* least, uint64_t value) {
  atomicMin(reinterpret_cast<unsigned long long*>(least), value);
}

GYRE_DEVICE void atomic_max(uint64_t* most, uint64_t value) {
  atomicMax(reinterpret_cast<unsigned long long*>(most), value);
}

// Sets the word if it is 0, and returns what it was.
GYRE_DEVICE uint64_t atomic_claim(uint64_t* word, uint64_t value) {
  return atomicCAS(reinterpret_cast<unsigned long long*>(word), 0, value);
}

// Adds 1 to the counter. Of a warp's threads that pass the same, one adds for all, since additions
// to one word take turns.
GYRE_DEVICE void count_together(uint32_t* counter) {
  const uint32_t alike =
      __match_any_sync(__activemask(), reinterpret_cast<unsigned long long>(counter));
  if (__ffs(alike) - 1 == threadIdx.x % 32) atomicAdd(counter, __popc(alike));
}

// The same for any term.
GYRE_DEVICE void add_together(uint64_t* sum, uint32_t term) {
  const uint32_t active = __activemask();
  const uint32_t alike = __match_any_sync(active, reinterpret_cast<unsigned long long>(sum)) &
                         __match_any_sync(active, term);
  if (__ffs(alike) - 1 == threadIdx.x % 32) atomic_add(sum, uint64_t{term} * __popc(alike));
}

// For global memory that this launch does not write.
template <class Word>
GYRE_DEVICE Word load_read_only(const Word* from) {
  return __ldg(from);
}

GYRE_DEVICE void check_alignment(const void* /*address*/, size_t /*bytes*/) {}

// One instruction, which the compiler would take apart to reorder a longer sum.
GYRE_DEVICE uint32_t multiply_add_low(uint32_t a, uint32_t b, uint32_t c) {
  asm("mad.lo.u32 %0, %1, %2, %0;" : "+r"(c) : "r"(a), "r"(b));
  return c;
}

GYRE_DEVICE uint32_t low_word(double x) { return __double2loint(x); }
GYRE_DEVICE uint32_t high_word(double x) { return __double2hiint(x); }
GYRE_DEVICE double of_words(uint32_t high, uint32_t low) { return __hiloint2double(high, low); }
// A product that is subnormal too, rounded down.
GYRE_DEVICE double scale_subnormal(double x, double factor) { return __dmul_rz(x, factor); }

#else

#define GYRE_DEVICE inline
#define GYRE_CALLED static
#define GYRE_UNFOLDED_TABLE inline constexpr
#define GYRE_ENTRY(name, Args, n_threads, min_blocks)                                           \
  namespace {                                                                                   \
  struct name##_body {                                                                          \
    static void run(const Args& args);                                                          \
  };                                                                                            \
  }                                                                                             \
  extern "C" void name(const void* args) { name##_body::run(*static_cast<const Args*>(args)); } \
  void name##_body::run(const Args& args)

uint32_t thread_index();
uint32_t block_index();
uint32_t block_size();
uint32_t grid_size();
void sync_block();
void sync_warp();
uint32_t warp_sum(uint32_t term);
uint32_t swap_in_warp(uint32_t word, uint32_t bits);
uint32_t* shared_words();
void check_alignment(const void* address, size_t bytes);

// The simulator runs one thread at a time.
inline void fence() {}
inline uint64_t atomic_add(uint64_t* sum, uint64_t term) { return (*sum += term) - term; }
inline uint64_t atomic_take(uint64_t* word) {
  const uint64_t found = *word;
  *word = 0;
  return found;
}
inline void atomic_min(uint64_t* least, uint64_t value) {
  *least = value < *least ? value : *least;
}
inline void atomic_max(uint64_t* most, uint64_t value) { *most = value > *most ? value : *most; }
inline uint64_t atomic_claim(uint64_t* word, uint64_t value) {
  const uint64_t found = *word;
  if (found == 0) *word = value;
  return found;
}
inline void count_together(uint32_t* counter) { ++*counter; }
inline void add_together(uint64_t* sum, uint32_t term) { *sum += term; }
template <class Word>
Word load_read_only(const Word* from) {
  return *from;
}

inline uint32_t multiply_add_low(uint32_t a, uint32_t b, uint32_t c) { return a * b + c; }
inline uint32_t low_word(double x) {
  return static_cast<uint32_t>(__builtin_bit_cast(uint64_t, x));
}
inline uint32_t high_word(double x) {
  return static_cast<uint32_t>(__builtin_bit_cast(uint64_t, x) >> 32);
}
inline double of_words(uint32_t high, uint32_t low) {
  return __builtin_bit_cast(double, uint64_t{high} << 32 | low);
}
inline double scale_subnormal(double x, double factor) {
  const auto integer = static_cast<double>(__builtin_bit_cast(uint64_t, x));
  return __builtin_bit_cast(double, static_cast<uint64_t>(integer * factor));
}

#endif

// Defines the kernel that a `Kernel` constant describes. Its body sees `args`.
#define GYRE_KERNEL(name, kernel) \
  GYRE_ENTRY(name, decltype(kernel)::Args, (kernel).n_threads, (kernel).min_blocks)

GYRE_DEVICE size_t global_index() { return size_t{block_index()} * block_size() + thread_index(); }

// One, two or four aligned words, moved by a single instruction.
template <int Count>
struct __attribute__((aligned(4 * Count), may_alias)) Words {
  uint32_t words[Count];
};

// These move `Count` contiguous words, aligned to their size or to 16 bytes, as few Words.
template <int Count, class T>
GYRE_DEVICE void load_words(T* to, const uint32_t* from) {
  constexpr int kStep = Count % 4 == 0 ? 4 : Count % 4;
  check_alignment(from, 4 * kStep);
  GYRE_UNROLL
  for (int first = 0; first < Count; first += kStep) {
    const Words<kStep> chunk = *reinterpret_cast<const Words<kStep>*>(from + first);
    GYRE_UNROLL
    for (int i = 0; i < kStep; ++i) to[first + i] = T{chunk.words[i]};
  }
}

template <int Count, class T>
GYRE_DEVICE void store_words(const T* from, uint32_t* to) {
  constexpr int kStep = Count % 4 == 0 ? 4 : Count % 4;
  check_alignment(to, 4 * kStep);
  GYRE_UNROLL
  for (int first = 0; first < Count; first += kStep) {
    Words<kStep> chunk;
    GYRE_UNROLL
    for (int i = 0; i < kStep; ++i) chunk.words[i] = from[first + i].value;
    *reinterpret_cast<Words<kStep>*>(to + first) = chunk;
  }
}

}  // namespace gyre::kernels
