#pragma once

// What a header needs to compile under the host compiler, nvcc and NVRTC alike.

#ifdef __CUDACC_RTC__
using int32_t = int;
using uint32_t = unsigned;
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
#else
#define GYRE_HD inline __attribute__((always_inline))
#define GYRE_UNROLL _Pragma("GCC unroll 32")
#endif
