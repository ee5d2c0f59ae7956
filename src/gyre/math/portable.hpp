#pragma once

// What a header needs to compile under the host compiler, nvcc and NVRTC alike.

#ifdef __CUDACC_RTC__
using int32_t = int;
using uint32_t = unsigned;
using int64_t = long;
using uint64_t = unsigned long;
#else
#include <cstddef>
#include <cstdint>
#endif

// Forced inlining also lets one template serve every vector instruction set: its body is compiled
// as part of its caller, with the caller's target.
#ifdef __CUDACC__
#define GYRE_HD __host__ __device__ __forceinline__
#define GYRE_UNROLL _Pragma("unroll")
#define GYRE_KEEP_ROLLED _Pragma("unroll 1")
#else
#define GYRE_HD inline __attribute__((always_inline))
#define GYRE_UNROLL _Pragma("GCC unroll 32")
#define GYRE_KEEP_ROLLED _Pragma("GCC unroll 1")
#endif

// A table that code may index at run time.
#ifdef __CUDACC__
#define GYRE_TABLE __constant__ constexpr
#else
#define GYRE_TABLE inline constexpr
#endif

namespace gyre {

// a·b + c. On a GPU that is one instruction, which the assembler takes apart unless it is spelt as
// two halves with a carry.
GYRE_HD constexpr uint64_t multiply_add(uint32_t a, uint32_t b, uint64_t c) {
#ifdef __CUDA_ARCH__
  if (!__builtin_is_constant_evaluated()) {
    asm("{ .reg .b32 low, high; mov.b64 {low, high}, %0;"
        "  mad.lo.cc.u32 low, %1, %2, low; madc.hi.u32 high, %1, %2, high;"
        "  mov.b64 %0, {low, high}; }"
        : "+l"(c)
        : "r"(a), "r"(b));
    return c;
  }
#endif
  return uint64_t{a} * b + c;
}

GYRE_HD constexpr uint32_t floor_log2(uint64_t x) {
  uint32_t log = 0;
  while ((x >>= 1) != 0) ++log;
  return log;
}

GYRE_HD constexpr size_t divide_up(size_t count, size_t divisor) {
  return (count + divisor - 1) / divisor;
}

}  // namespace gyre
