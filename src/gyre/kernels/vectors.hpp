#pragma once

// SWIRL's linear algebra: the kernels of vectors.cu and chunk_maps.cu, for the operations of the
// same names in Ops.

#include "gyre/kernels/launch.hpp"
#include "gyre/math/planes.hpp"
#include "gyre/math/sumcheck.hpp"

namespace gyre::kernels {

// A thread takes every value of the top `n_top_bits`, which shares the other bits' product.
struct TensorJob {
  uint32_t first_factor;
  uint32_t n_factors;
  uint32_t n_top_bits;
  bool rotates;
  PlanesView out;
};

inline constexpr uint32_t kMostTensorTopBits = 3;

struct TensorArgs {
  JobList<TensorJob> jobs;  // A task for each block.
  const Quartic* seed;
  uint32_t log_seed_size;
  const Multiplier* factors;  // Two for each bit.
};

inline constexpr Kernel<TensorArgs> kTensor{"gyre_vectors_tensor", 128};

// A thread for each output.
struct BindArgs {
  ConstPlanesView in;
  Multiplier weights[2];
  PlanesView out;
};

inline constexpr Kernel<BindArgs> kBindPairs{"gyre_vectors_bind"};

// Any number of blocks, each of which writes four totals.
struct MultiplyPairsArgs {
  ConstPlanesView a;
  ConstPlanesView b;
  BabyBear* totals;
};

inline constexpr Kernel<MultiplyPairsArgs> kMultiplyPairs{"gyre_vectors_multiply", 256, 8 * 4 * 16};

struct BindAndMultiplyArgs {
  BindArgs a;
  BindArgs b;
  BabyBear* totals;
};

inline constexpr Kernel<BindAndMultiplyArgs> kBindAndMultiply{
    "gyre_vectors_bind_and_multiply", kMultiplyPairs.n_threads, kMultiplyPairs.shared_bytes, 2};

// A thread for each 2^log_turns elements, which lie evenly through the vector.
struct PowerTerm {
  Quartic coefficient;
  BabyBear point;
  BabyBear step;  // The point to the power of the number of threads.
};

struct AddPowersArgs {
  const PowerTerm* terms;
  size_t n_terms;  // A multiple of kPowerTermsAtOnce.
  uint32_t log_turns;
  PlanesView sum;
};

inline constexpr uint32_t kLogMostPowerTurns = 3;
inline constexpr uint32_t kPowerTermsAtOnce = 4;
inline constexpr Kernel<AddPowersArgs> kAddPowers{"gyre_vectors_powers", 128};

// A thread for each chunk, and a task for each block.
struct ChunkMapArgs {
  JobList<ChunkMap> maps;
  const uint32_t* matrix;
  uint32_t log_chunk;
};

// The first two hold a chunk of their size in registers.
inline constexpr Kernel<ChunkMapArgs> kMapChunks4{"gyre_chunk_maps_4"};
inline constexpr Kernel<ChunkMapArgs> kMapChunks16{"gyre_chunk_maps_16", 256, 0, 4};
inline constexpr Kernel<ChunkMapArgs> kMapAnyChunks{"gyre_chunk_maps_any"};
// For chunks of 16 and a stack of circulants. `matrix` has their spectra, divided by 16.
inline constexpr Kernel<ChunkMapArgs> kConvolveChunks{"gyre_chunk_maps_convolve", 256, 0, 4};
// For a matrix that is `to_message` times its first entry.
inline constexpr Kernel<ChunkMapArgs> kMakeMessages{"gyre_chunk_maps_message", 256, 0, 4};

}  // namespace gyre::kernels
