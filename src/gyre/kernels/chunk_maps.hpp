#pragma once

#include "gyre/kernels/descriptor.hpp"
#include "gyre/kernels/jobs.hpp"
#include "gyre/math/chunk_map.hpp"

namespace gyre::kernels {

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

}  // namespace gyre::kernels
